# make         builds the program and prints the verdicts
# make gate    fails if any variant is redundant
#
# For another compiler: make CC=aarch64-linux-gnu-gcc-15 PLUGIN=/path/to/its/libclonescan.so
# For another list:     make CPPFLAGS="-DTARGETS='\"default\",\"avx2\"'"

CC = gcc
CFLAGS = -O3 -Wall -Wextra
PLUGIN = ../../target/release/libclonescan.so
BUILD = build

verdicts: $(BUILD)/audio
	@grep -h '^\[' $(BUILD)/*.clonescan

gate: $(BUILD)/audio
	grep -hE '^\[(PRUNE|SPLIT|UNJUDGED)\]' $(BUILD)/*.clonescan; test $$? -eq 1

# Always rebuild: the flags may have changed, and the build is fast.
$(BUILD)/audio:
	@mkdir -p $(BUILD) && rm -f $(BUILD)/*.clonescan
	$(CC) $(CPPFLAGS) $(CFLAGS) -fplugin=$(PLUGIN) -fplugin-arg-libclonescan-dump audio.c main.c -o $@

.PHONY: verdicts gate $(BUILD)/audio
