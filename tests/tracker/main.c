/* CK_RUN_CASE=guards runs one file's tests, and CK_FORK=no keeps them in one process for a debugger. */
#include "tests/tracker/suites.h"

int main(void)
{
    Suite *suite = suite_create("tracker");
    add_timeline_tests(suite);
    add_verdict_tests(suite);
    add_footprint_tests(suite);
    add_guard_tests(suite);
    add_inference_tests(suite);
    add_limit_tests(suite);
    add_shortcut_tests(suite);
    add_stream_tests(suite);
    add_pure_tests(suite);
    add_hazard_tests(suite);
    add_model_tests(suite);
    return gl_run_suite(suite);
}
