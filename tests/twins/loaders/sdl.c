#include "tests/twins/loaders/loader.h"
#include <SDL2/SDL.h>

void loader_open(const char *how)
{
    SDL_SetHint(SDL_HINT_VIDEO_X11_FORCE_EGL, strstr(how, "egl") ? "1" : "0");
    require(SDL_Init(SDL_INIT_VIDEO) == 0);
    SDL_Window *window = SDL_CreateWindow("twin", 0, 0, 16, 16, SDL_WINDOW_OPENGL | SDL_WINDOW_HIDDEN);
    require(window && SDL_GL_CreateContext(window));
    SDL_GL_SwapWindow(window);
    gl_look_up(SDL_GL_GetProcAddress);
}
