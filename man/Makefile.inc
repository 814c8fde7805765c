# The man pages, which man/make_pages.py makes from docs/. Their names are known only then, so they
# are handled as a folder: MAN_PAGES, which is empty if this build has none.
man_scripts = man/make_pages.py man/manual.py
EXTRA_DIST += $(man_scripts)

if BUILD_MAN_PAGES
man_stamp = man/built/stamp
noinst_DATA = $(man_stamp)
$(man_stamp): $(man_scripts) $(srcdir)/docs $(srcdir)/docs/*.md include/communication/abi.h \
	$(tile_HEADERS) configure
	$(AM_V_GEN)rm -rf man/built && \
	python3 -B $(srcdir)/man/make_pages.py '$(LOWDOWN)' '$(PACKAGE_STRING)' man/built && touch $@
endif

# Runs the command that follows it, up to `done`, with each of man1, man3 and man7 as $folder.
for_each_man_folder = test -z '$(MAN_PAGES)' || for folder in man1 man3 man7; do

install-data-local: $(man_stamp)
	$(for_each_man_folder) \
	    $(MKDIR_P) "$(DESTDIR)$(mandir)/$$folder" && \
	    $(INSTALL_DATA) $(MAN_PAGES)/$$folder/* "$(DESTDIR)$(mandir)/$$folder" || exit; \
	done

uninstall-local: $(man_stamp)
	$(for_each_man_folder) \
	    for page in $(MAN_PAGES)/$$folder/*; do \
	        rm -f "$(DESTDIR)$(mandir)/$$folder/$${page##*/}" || exit; \
	    done; \
	done

dist-hook: $(man_stamp)
	@test -n '$(MAN_PAGES)' || { \
	    echo "A release has man pages. Install lowdown and run configure again." >&2; exit 1; }
	$(MKDIR_P) '$(distdir)/man/released'
	cp -R $(MAN_PAGES)/man? '$(distdir)/man/released'

mostlyclean-local:
	rm -rf man/built
