# Rules in GNU make for the code that programs.sh extracts from the manual. They follow kernels.mk.
shown = tests/docs/shown
shown_compile = $(CC) $(AM_CPPFLAGS) -I$(top_srcdir)/tests/docs $(CPPFLAGS) -std=c11 -Wall -Wextra \
	-pedantic -Werror $(CFLAGS)

$(shown)/%.checked: $(shown)/%.c
	$(AM_V_CC)$(shown_compile) -fsyntax-only $<

$(shown)/%-host: $(shown)/%.c libcommunication.la
	$(AM_V_CCLD)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(shown_compile) $(LDFLAGS) -no-install \
	    -o $@ $^

$(shown)/%-emulated: $(shown)/%.emulated.o libcommunication.la $(kernel_runtime_emulated)
	$(AM_V_GEN)$(call kernel_link_program,$^)
