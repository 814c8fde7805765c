# Tests of <communication/tile.h>.
tile_card_scripts = tests/tile/card.sh tests/tile/card_sanitizer.sh tests/tile/card_tcp.sh
tile_scripts = $(tile_card_scripts) tests/tile/node.sh tests/tile/nodes.sh tests/tile/programs.sh
TESTS += $(tile_scripts)
EXTRA_DIST += $(tile_scripts) tests/tile/common.sh
soak_tests += tests/tile/large.sh tests/tile/thorough.sh

kernel_programs += tests/tile/tile
tests_tile_tile_kernels = \
	tests/device/card.hip \
	tests/tile/collectives.hip \
	tests/tile/large.hip \
	tests/tile/main.hip \
	tests/tile/moves.hip \
	tests/tile/refusals.hip \
	tests/tile/suite.h \
	tests/tile/views.hip
tests_tile_tile_links = $(suite_libraries)

# Builds only what the card's scripts run, and runs them.
tile_programs = tests/tile/tile examples/all_gather_gemm examples/gemm_all_reduce bench/ours-kernels
.PHONY: check-tiles-card
check-tiles-card: all
	for variant in $(kernel_variants_checked:emulated=); do \
	    $(MAKE) $(AM_MAKEFLAGS) $(tile_programs:%=%-$$variant) || exit; \
	done
	$(MAKE) $(AM_MAKEFLAGS) check-scripts TESTS='$(tile_card_scripts)'
