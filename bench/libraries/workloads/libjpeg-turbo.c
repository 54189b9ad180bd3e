/* Compresses and decompresses a photograph at several quality settings, one of them in progressive mode. */
#include "workload.h"

/* jpeglib.h needs FILE and size_t to be declared first. */
#include <jpeglib.h>

static unsigned long compress_image(uint8_t *photo, int width, int height, int quality, int is_progressive,
                                    uint8_t **jpeg_data) {
  struct jpeg_compress_struct codec;
  struct jpeg_error_mgr error_manager;
  unsigned long size = 0;
  codec.err = jpeg_std_error(&error_manager);
  jpeg_create_compress(&codec);
  jpeg_mem_dest(&codec, jpeg_data, &size);
  codec.image_width = width;
  codec.image_height = height;
  codec.input_components = 3;
  codec.in_color_space = JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, quality, TRUE);
  if (is_progressive) jpeg_simple_progression(&codec);
  jpeg_start_compress(&codec, TRUE);
  while (codec.next_scanline < codec.image_height)
    jpeg_write_scanlines(&codec, &(JSAMPROW){photo + 3 * width * codec.next_scanline}, 1);
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  update_digest(*jpeg_data, size);
  return size;
}

static void decompress_image(const uint8_t *jpeg_data, unsigned long size) {
  struct jpeg_decompress_struct codec;
  struct jpeg_error_mgr error_manager;
  codec.err = jpeg_std_error(&error_manager);
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, jpeg_data, size);
  CHECK(jpeg_read_header(&codec, TRUE) == JPEG_HEADER_OK);
  jpeg_start_decompress(&codec);
  JSAMPROW row = allocate_array(codec.output_width, 3);
  while (codec.output_scanline < codec.output_height) {
    CHECK(jpeg_read_scanlines(&codec, &row, 1) == 1);
    update_digest(row, 3 * codec.output_width);
  }
  jpeg_finish_decompress(&codec);
  jpeg_destroy_decompress(&codec);
  free(row);
}

int main(int argc, char **argv) {
  int is_training = select_input(argc, argv), width = is_training ? 1200 : 1280, height = is_training ? 900 : 960;
  uint8_t *photo = generate_photo(width, height);
  for (int quality = 60; quality <= 96; quality += 4) {
    uint8_t *jpeg_data = NULL;
    unsigned long size = compress_image(photo, width, height, quality, quality == 84, &jpeg_data);
    decompress_image(jpeg_data, size);
    free(jpeg_data);
  }
  return print_digest();
}
