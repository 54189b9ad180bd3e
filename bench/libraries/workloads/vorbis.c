/* Encodes CD audio at two quality settings, and decodes each packet immediately. */
#include <vorbis/vorbisenc.h>

#include "workload.h"

enum { SAMPLE_RATE = 44100, CHUNK_FRAME_COUNT = 1024 };

typedef struct {
  vorbis_info info;
  vorbis_comment comment;
  vorbis_dsp_state state;
  vorbis_block block;
} Codec;

static void open_codecs(Codec *encoder, Codec *decoder, float quality) {
  vorbis_info_init(&encoder->info);
  vorbis_comment_init(&encoder->comment);
  CHECK(!vorbis_encode_init_vbr(&encoder->info, 2, SAMPLE_RATE, quality));
  CHECK(!vorbis_analysis_init(&encoder->state, &encoder->info));
  CHECK(!vorbis_block_init(&encoder->state, &encoder->block));
  ogg_packet headers[3];
  CHECK(!vorbis_analysis_headerout(&encoder->state, &encoder->comment, headers, headers + 1, headers + 2));

  vorbis_info_init(&decoder->info);
  vorbis_comment_init(&decoder->comment);
  for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
    update_digest(headers[i].packet, headers[i].bytes);
    CHECK(!vorbis_synthesis_headerin(&decoder->info, &decoder->comment, headers + i));
  }
  CHECK(!vorbis_synthesis_init(&decoder->state, &decoder->info));
  CHECK(!vorbis_block_init(&decoder->state, &decoder->block));
}

static void close_codec(Codec *codec) {
  vorbis_block_clear(&codec->block);
  vorbis_dsp_clear(&codec->state);
  vorbis_comment_clear(&codec->comment);
  vorbis_info_clear(&codec->info);
}

static void decode_packet(Codec *decoder, ogg_packet *packet) {
  CHECK(!vorbis_synthesis(&decoder->block, packet));
  CHECK(!vorbis_synthesis_blockin(&decoder->state, &decoder->block));
  float **channels;
  for (int frame_count; (frame_count = vorbis_synthesis_pcmout(&decoder->state, &channels)) > 0;) {
    for (int c = 0; c < 2; c++) update_digest(channels[c], frame_count * sizeof **channels);
    vorbis_synthesis_read(&decoder->state, frame_count);
  }
}

/* A frame_count of 0 ends the stream. */
static void encode_chunk(Codec *encoder, Codec *decoder, const int16_t *music, int frame_count) {
  float **channels = vorbis_analysis_buffer(&encoder->state, CHUNK_FRAME_COUNT);
  for (int i = 0; i < frame_count; i++)
    for (int c = 0; c < 2; c++) channels[c][i] = music[2 * i + c] / 32768.f;
  CHECK(!vorbis_analysis_wrote(&encoder->state, frame_count));
  while (vorbis_analysis_blockout(&encoder->state, &encoder->block) == 1) {
    CHECK(!vorbis_analysis(&encoder->block, NULL));
    CHECK(!vorbis_bitrate_addblock(&encoder->block));
    for (ogg_packet packet; vorbis_bitrate_flushpacket(&encoder->state, &packet);) {
      update_digest(packet.packet, packet.bytes);
      decode_packet(decoder, &packet);
    }
  }
}

int main(int argc, char **argv) {
  static const float qualities[] = {0.3f, 0.6f};
  int frame_count = SAMPLE_RATE * (select_input(argc, argv) ? 11 : 12);
  int16_t *music = generate_music(frame_count, SAMPLE_RATE);
  for (size_t i = 0; i < ARRAY_LENGTH(qualities); i++) {
    Codec encoder, decoder;
    open_codecs(&encoder, &decoder, qualities[i]);
    for (int offset = 0; offset + CHUNK_FRAME_COUNT <= frame_count; offset += CHUNK_FRAME_COUNT)
      encode_chunk(&encoder, &decoder, music + 2 * offset, CHUNK_FRAME_COUNT);
    encode_chunk(&encoder, &decoder, NULL, 0);
    close_codec(&encoder);
    close_codec(&decoder);
  }
  return print_digest();
}
