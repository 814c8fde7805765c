# What compiled programs and other languages depend on.
abi_scripts = tests/abi/fortran.sh tests/abi/layout.sh tests/abi/python.sh tests/abi/symbols.sh
TESTS += $(abi_scripts)
EXTRA_DIST += $(abi_scripts) tests/abi/common.sh tests/abi/layout.txt tests/abi/symbols.txt \
	examples/hello.f90 examples/hello.py
