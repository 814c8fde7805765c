/* usage: selftest [NAME]
 * With no name, runs all the tests that should pass. */
#include "selftest.h"

int main(int argc, char **argv) {
    std::vector<test> tests = wave_tests();
    for (const std::vector<test> &more :
         {card_tests(), argc > 1 ? fault_tests() : std::vector<test>()}) {
        tests.insert(tests.end(), more.begin(), more.end());
    }
    bool found = false;
    for (const test &next : tests) {
        if (argc == 1 || strcmp(next.name, argv[1]) == 0) {
            fprintf(stderr, "%s\n", next.name);
            next.run();
            found = true;
        }
    }
    EXPECT(found);
    return 0;
}
