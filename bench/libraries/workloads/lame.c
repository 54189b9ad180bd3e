/* Encodes CD audio as MP3, at a constant bit rate and at a variable one. */
#include <lame.h>

#include "workload.h"

enum { SAMPLE_RATE = 44100, CHUNK_FRAME_COUNT = 1152 };

static void encode_mp3(int16_t *music, int frame_count, vbr_mode mode) {
  static unsigned char packet[LAME_MAXMP3BUFFER];
  lame_t lame = lame_init();
  CHECK(lame);
  lame_set_in_samplerate(lame, SAMPLE_RATE);
  lame_set_num_channels(lame, 2);
  lame_set_VBR(lame, mode);
  if (mode == vbr_off)
    lame_set_brate(lame, 192);
  else
    lame_set_VBR_q(lame, 2);
  CHECK(lame_init_params(lame) == 0);
  for (int offset = 0; offset + CHUNK_FRAME_COUNT <= frame_count; offset += CHUNK_FRAME_COUNT) {
    int size = lame_encode_buffer_interleaved(lame, music + 2 * offset, CHUNK_FRAME_COUNT, packet, sizeof packet);
    CHECK(size >= 0);
    update_digest(packet, size);
  }
  int size = lame_encode_flush(lame, packet, sizeof packet);
  CHECK(size >= 0);
  update_digest(packet, size);
  lame_close(lame);
}

int main(int argc, char **argv) {
  int frame_count = SAMPLE_RATE * (select_input(argc, argv) ? 14 : 15);
  int16_t *music = generate_music(frame_count, SAMPLE_RATE);
  encode_mp3(music, frame_count, vbr_off);
  encode_mp3(music, frame_count, vbr_default);
  return print_digest();
}
