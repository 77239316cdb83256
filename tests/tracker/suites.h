/* Each adds one file's tests to the suite. */
#ifndef TESTS_TRACKER_SUITES_H
#define TESTS_TRACKER_SUITES_H

#include "tests/tracker/fake_gl.h"

void add_timeline_tests(Suite *suite);
void add_verdict_tests(Suite *suite);
void add_footprint_tests(Suite *suite);
void add_guard_tests(Suite *suite);
void add_inference_tests(Suite *suite);
void add_limit_tests(Suite *suite);
void add_shortcut_tests(Suite *suite);
void add_stream_tests(Suite *suite);
void add_pure_tests(Suite *suite);
void add_hazard_tests(Suite *suite);
void add_model_tests(Suite *suite);

#endif
