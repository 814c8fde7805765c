# CMake's description of the installed libraries. Directories are known in full only to make.
cmakedir = $(libdir)/cmake/Communication
cmake_DATA = cmake/CommunicationConfig.cmake cmake/CommunicationConfigVersion.cmake
EXTRA_DIST += cmake/CommunicationConfig.cmake.in cmake/CommunicationConfigVersion.cmake.in
CLEANFILES += $(cmake_DATA)

cmake_fill = $(MKDIR_P) cmake && \
	if test $(enable_shared) = yes; then kind=SHARED suffix=so; else kind=STATIC suffix=a; fi && \
	include=$$(realpath --canonicalize-missing --relative-to='$(libdir)' '$(includedir)') && \
	$(SED) -e "s|[@]KIND@|$$kind|g" -e "s|[@]SUFFIX@|$$suffix|g" \
	    -e "s|[@]INCLUDE_FROM_LIB@|$$include|g" -e 's|[@]VERSION@|$(PACKAGE_VERSION)|g' \
	    -e 's|[@]PRIVATE_LIBS@|$(UCX_LIBS) $(PMIX_LIBS) $(SYSTEM_LIBS)|g' $(srcdir)/$@.in >$@

cmake/CommunicationConfig.cmake: cmake/CommunicationConfig.cmake.in Makefile
	$(AM_V_GEN)$(cmake_fill)
cmake/CommunicationConfigVersion.cmake: cmake/CommunicationConfigVersion.cmake.in Makefile
	$(AM_V_GEN)$(cmake_fill)
