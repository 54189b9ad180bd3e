/* Compresses and decompresses text and a filtered image, at the fastest level and the default. */
#include <zlib.h>

#include "workload.h"

/* Returns lines of random words with a skewed frequency distribution. */
static uint8_t *generate_text(size_t size) {
  enum { WORD_INDEX_BITS = 13, MAX_WORD_LENGTH = 10 };
  static const char letters[] = "eeeetttaaaooiinnsshhrrddllcumwfgypbvk";
  static char words[1 << WORD_INDEX_BITS][MAX_WORD_LENGTH + 1];
  for (size_t w = 0; w < ARRAY_LENGTH(words); w++)
    for (int i = 2 + generate_random_bits() % (MAX_WORD_LENGTH - 1); i--;)
      words[w][i] = letters[generate_random_bits() % strlen(letters)];
  uint8_t *text = allocate_array(size + sizeof *words, 1);
  for (size_t offset = 0, word_count = 1; offset < size; word_count++) {
    uint32_t candidate_count = 8u << generate_random_bits() % (WORD_INDEX_BITS - 2);
    const char *word = words[generate_random_bits() % candidate_count];
    memcpy(text + offset, word, sizeof *words);
    offset += strlen(word);
    text[offset++] = word_count % 12 ? ' ' : '\n';
  }
  return text;
}

/* Returns a photograph after PNG's Sub filter: each pixel minus its left neighbor. */
static uint8_t *generate_filtered_image(int width, int height) {
  uint8_t *bytes = generate_photo(width, height);
  for (int i = 3 * width * height - 1; i >= 3; i--) bytes[i] -= bytes[i - 3];
  return bytes;
}

static void compress_and_decompress(const uint8_t *data, uLong size, int level) {
  uLong compressed_size = compressBound(size), decompressed_size = size;
  uint8_t *compressed = allocate_array(compressed_size, 1), *decompressed = allocate_array(size, 1);
  CHECK(compress2(compressed, &compressed_size, data, size, level) == Z_OK);
  CHECK(uncompress(decompressed, &decompressed_size, compressed, compressed_size) == Z_OK);
  update_digest(compressed, compressed_size);
  update_digest(decompressed, decompressed_size);
  update_digest_word(crc32(0, decompressed, decompressed_size));
  free(compressed), free(decompressed);
}

int main(int argc, char **argv) {
  int width = select_input(argc, argv) ? 560 : 640, height = 480, size = 3 * width * height;
  uint8_t *text = generate_text(size), *image = generate_filtered_image(width, height);
  for (int iteration = 0; iteration < 4; iteration++) {
    int level = iteration % 2 ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED;
    compress_and_decompress(text, size, level);
    compress_and_decompress(image, size, level);
  }
  return print_digest();
}
