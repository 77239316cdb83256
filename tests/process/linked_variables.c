/* A program that uses the variables of its loader library, and has one of its own. */
#include "tests/twins/loaders/loader.h"

extern const char *glDrawElements;
int count_up(void);
void *glMapBuffer;

int main(int argc, char **argv)
{
    require(argc == 3 && !strcmp(glDrawElements, "not loaded") && !glMapBuffer && count_up() == 4);
    glMapBuffer = argv;
    return scenario_run(argv[1], !strcmp(argv[2], "bug"));
}
