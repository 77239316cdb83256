#include "tests/twins/loaders/loader.h"
#include <GLFW/glfw3.h>

static void *find(const char *name)
{
    return glfwGetProcAddress(name);
}

void loader_open(const char *how)
{
    require(glfwInit());
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_CREATION_API,
                   strstr(how, "egl") ? GLFW_EGL_CONTEXT_API : GLFW_NATIVE_CONTEXT_API);
    GLFWwindow *window = glfwCreateWindow(16, 16, "twin", NULL, NULL);
    require(window);
    glfwMakeContextCurrent(window);
    glfwSwapBuffers(window);
    gl_look_up(find);
}
