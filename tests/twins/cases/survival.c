/* However a process ends or rearranges itself, its findings reach the report. */
#include "tests/twins/streaming.h"
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING(id, exit_status, ending)                                 \
    TWIN(id, TRAPPED_RACE, .status = exit_status, .gaps = "unfinished") \
    {                                                                   \
        expect_bytes(0, REGION);                                        \
        race_once(bug);                                                 \
        puts("checksum none");                                          \
        ending;                                                         \
    }                                                                   \
    struct twin

ENDING(ends_by_abort, 128 + SIGABRT, abort());
ENDING(ends_by_sigkill, 128 + SIGKILL, raise(SIGKILL));
ENDING(ends_by_sigterm, 128 + SIGTERM, raise(SIGTERM));
ENDING(ends_by_exit_without_handlers, 0, _exit(0));
ENDING(ends_with_own_status, 5, exit(5));
ENDING(ends_by_exec, 0, execl("/bin/sh", "sh", "-c", ":", (char *)NULL));

TWIN(killed_right_after_the_store, TRAPPED_RACE, .status = 128 + SIGKILL, .gaps = "unfinished")
{
    struct mapped vertices = map_vertices(REGION);
    draw_slot(0);
    if (!bug)
        glFinish();
    scribble(vertices.bytes + REGION / 2, 1);
    raise(SIGKILL);
}

static struct mapped last_vertices;
static bool last_bug;

static void last_frame(void)
{
    draw_then_overwrite(last_vertices, last_bug);
}

/* Destructors of static objects still draw. */
TWIN(race_in_an_exit_handler, TRAPPED_RACE)
{
    last_vertices = map_vertices(REGION);
    last_bug = bug;
    draw_then_overwrite(last_vertices, false);
    require(atexit(last_frame) == 0);
}

/* The program then opens files of its own, which get the numbers that glsan's had. */
TWIN(closes_all_descriptors, TRAPPED_RACE)
{
    need_software_driver();
    race_once(false);
    closefrom(3);
    int files[16];
    for (size_t i = 0; i < LENGTH(files); i++)
        files[i] = memfd_create("own", 0);
    race_once(bug);
    for (size_t i = 0; i < LENGTH(files); i++) {
        struct stat status;
        require(fstat(files[i], &status) == 0 && status.st_size == 0);
    }
}

static void close_descriptors(void)
{
    closefrom(3);
}

TWIN(changes_folder_and_clears_environment, TRAPPED_RACE)
{
    require(chdir("/") == 0 && clearenv() == 0);
    race_once(bug);
}
VARIANT(starts_without_descriptors, changes_folder_and_clears_environment, TRAPPED_RACE,
        .early = close_descriptors);

/* The parent lives until the daemon, which holds the other end of the pipe, is done. */
TWIN(daemon_races, TRAPPED_RACE)
{
    int ends[2];
    require(pipe(ends) == 0);
    if (fork() == 0) {
        require(daemon(0, 0) == 0);
        exec_twin("no_fence_at_all", bug);
    }
    close(ends[1]);
    require(read(ends[0], &(char){0}, 1) == 0);
}

static void limit_address_space(size_t spare)
{
    char pages[64] = "";
    FILE *usage = fopen("/proc/self/statm", "r");
    require(usage && fgets(pages, sizeof pages, usage) && fclose(usage) == 0);
    rlim_t limit = strtoul(pages, NULL, 10) * getpagesize() + spare;
    require(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
}

/* Room is left for the driver, but not for a copy of the vertices. */
TWIN(address_space_runs_out, .variant = 2048)
{
    enum { SIZE = 128 << 20 };
    need_software_driver();
    race_once(false);
    vertices_from(buffer_new(GL_ARRAY_BUFFER));
    glBufferStorage(GL_ARRAY_BUFFER, SIZE, NULL, COHERENT);
    glClearBufferSubData(GL_ARRAY_BUFFER, GL_R8, 0, COUNT * twin->variant, GL_RED, GL_UNSIGNED_BYTE, NULL);
    glVertexAttribIPointer(0, 4, GL_UNSIGNED_INT, twin->variant, NULL);
    glDrawArrays(GL_POINTS, 0, COUNT);
    glFinish();
    limit_address_space(4 << 20);
    char *bytes = glMapBufferRange(GL_ARRAY_BUFFER, 0, SIZE, COHERENT);
    require(bytes);
    glDrawArrays(GL_POINTS, 0, SIZE / twin->variant);
    if (!bug)
        glFinish();
    scribble(bytes + SIZE - twin->variant, VERTEX);
    glFinish();
}
