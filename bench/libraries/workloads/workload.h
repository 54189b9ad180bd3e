/* Shared by the workloads: input selection, data generators and the output digest.
 *
 * Terms:
 * - training input: the data for `clonescan tune`. The timing input differs from it in seed and size.
 * - digest: a hash of all of a workload's output, which is compared between builds.
 * - frame: one audio sample for each channel. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) ((condition) ? (void)0 : report_failure(__FILE__, __LINE__, #condition))

static uint64_t random_state, digest_state;

static inline _Noreturn void report_failure(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
  exit(1);
}

/* Seeds the generator for the input that argv[1] names, and returns whether it is the training input. */
static inline int select_input(int argc, char **argv) {
  if (argc != 2 || (strcmp(argv[1], "train") && strcmp(argv[1], "time"))) {
    fprintf(stderr, "usage: %s train|time\n", argv[0]);
    exit(2);
  }
  int is_training = !strcmp(argv[1], "train");
  random_state = is_training ? 1 : 2;
  return is_training;
}

static inline int print_digest(void) {
  printf("%016" PRIx64 "\n", digest_state);
  return 0;
}

static inline void update_digest_word(uint64_t word) {
  digest_state = (digest_state ^ word) * 0x9e3779b97f4a7c15u + 1;
  digest_state ^= digest_state >> 32;
}

/* Hashes 8 bytes at a time, so that the library dominates the run time. */
static inline void update_digest(const void *data, size_t size) {
  const unsigned char *bytes = data;
  for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    update_digest_word(word);
  }
  while (size--) update_digest_word(*bytes++);
}

static inline void *allocate_array(size_t count, size_t size) {
  void *memory = calloc(count, size);
  CHECK(memory);
  return memory;
}

static inline uint32_t generate_random_bits(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return random_state >> 32;
}

/* Returns a value in [-1, 1). */
static inline double generate_random_real(void) { return generate_random_bits() / 2147483648.0 - 1; }

/* Returns interleaved stereo: Karplus-Strong strings, excited round-robin and panned, plus low-level noise. */
static inline int16_t *generate_music(int frame_count, int sample_rate) {
  enum { STRING_COUNT = 4, MAX_PERIOD = 1024 };
  static const int frequencies[] = {110, 131, 147, 165, 196, 220, 262, 294, 330, 392, 440};
  struct {
    float delay_line[MAX_PERIOD], previous;
    int period, position;
  } strings[STRING_COUNT] = {0};
  int16_t *samples = allocate_array(frame_count, 2 * sizeof *samples);
  for (int frame = 0, note_count = 0, next_note_frame = 0; frame < frame_count; frame++) {
    if (frame == next_note_frame) {
      int string_index = note_count++ % STRING_COUNT;
      strings[string_index].period = sample_rate / frequencies[generate_random_bits() % ARRAY_LENGTH(frequencies)];
      float level = 0;
      for (int i = 0; i < MAX_PERIOD; i++)
        strings[string_index].delay_line[i] = level = 0.8f * level + 3000 * generate_random_real();
      next_note_frame += sample_rate / 8 * (1 + generate_random_bits() % 3);
    }
    float left = 8 * generate_random_real(), right = 8 * generate_random_real();
    for (int s = 0; s < STRING_COUNT; s++) {
      if (++strings[s].position >= strings[s].period) strings[s].position = 0;
      float value = strings[s].delay_line[strings[s].position];
      strings[s].delay_line[strings[s].position] = 0.498f * (value + strings[s].previous);
      strings[s].previous = value;
      left += value * 0.2f * (s + 1);
      right += value * 0.2f * (STRING_COUNT - s);
    }
    samples[2 * frame] = left;
    samples[2 * frame + 1] = right;
  }
  return samples;
}

/* Returns mono syllables: silence, noise or a pulse train through a two-pole resonator, plus low-level noise. */
static inline int16_t *generate_speech(int frame_count, int sample_rate) {
  int16_t *samples = allocate_array(frame_count, sizeof *samples);
  int syllable_length = sample_rate / 5, period = 1, excitation_kind = 0;
  double feedback = 0, previous = 0, second_previous = 0;
  for (int frame = 0; frame < frame_count; frame++) {
    if (frame % syllable_length == 0) {
      excitation_kind = generate_random_bits() % 6;
      period = sample_rate / (90 + generate_random_bits() % 120);
      feedback = 1.9 * cos(2 * M_PI * (400 + generate_random_bits() % 1500) / sample_rate);
    }
    double excitation = excitation_kind == 0   ? 0
                        : excitation_kind == 1 ? 400 * generate_random_real()
                        : frame % period       ? 0
                                               : 3000;
    double phase = (double)(frame % syllable_length) / syllable_length;
    double value = 4 * phase * (1 - phase) * excitation + feedback * previous - 0.9025 * second_previous;
    second_previous = previous;
    previous = value;
    samples[frame] = value + 40 * generate_random_real();
  }
  return samples;
}

/* Returns packed RGB that resembles a photograph: shaded color regions, sharp edges and noise. */
static inline uint8_t *generate_photo(int width, int height) {
  uint8_t *pixels = allocate_array(width * height, 3), *out = pixels;
  uint32_t colors[251];
  for (size_t i = 0; i < ARRAY_LENGTH(colors); i++) colors[i] = generate_random_bits();
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      uint32_t color = colors[((x + y / 3) / 61 + 17 * ((y + x / 5) / 47)) % ARRAY_LENGTH(colors)];
      uint32_t noise = generate_random_bits();
      int shade = abs((x + 2 * y) % 384 - 192) / 2 + (noise >> 28);
      for (int c = 0; c < 3; c++) *out++ = (color >> 8 * c & 127) + shade + (noise >> 4 * c & 3);
    }
  return pixels;
}

#endif
