#include "tests/twins/loaders/loader.h"

int main(int argc, char **argv)
{
    require(argc == 3);
    return scenario_run(argv[1], strcmp(argv[2], "bug") == 0);
}
