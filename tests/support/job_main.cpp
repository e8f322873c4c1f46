#include "tests/support/job_test.hpp"

int main(int count, char** arguments) { return test::run_job_tests(count, arguments); }
