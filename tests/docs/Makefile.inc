# Tests that hold the manual to the code.
docs_tests = tests/docs/man_pages.sh tests/docs/programs.sh tests/docs/text.sh
TESTS += $(docs_tests)
EXTRA_DIST += $(docs_tests) \
	tests/docs/check_man_pages.py \
	tests/docs/check_text.py \
	tests/docs/common.sh \
	tests/docs/extract.py \
	tests/docs/fragments.h \
	tests/docs/shown.mk

# With the dash, Automake leaves this line to make.
-include $(srcdir)/tests/docs/shown.mk
