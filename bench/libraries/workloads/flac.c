/* Encodes CD audio at compression levels 5 (the default) and 8, and decodes each result. */
#include <FLAC/stream_decoder.h>
#include <FLAC/stream_encoder.h>

#include "workload.h"

enum { SAMPLE_RATE = 44100, CHUNK_FRAME_COUNT = 4096 };

typedef struct {
  FLAC__byte *bytes;
  size_t capacity, write_offset, read_offset;
} Stream;

static FLAC__StreamEncoderWriteStatus write_bytes(const FLAC__StreamEncoder *encoder, const FLAC__byte bytes[],
                                                  size_t size, uint32_t samples, uint32_t frame, void *data) {
  (void)encoder, (void)samples, (void)frame;
  Stream *stream = data;
  CHECK(stream->write_offset + size <= stream->capacity);
  memcpy(stream->bytes + stream->write_offset, bytes, size);
  stream->write_offset += size;
  return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

static FLAC__StreamDecoderReadStatus read_bytes(const FLAC__StreamDecoder *decoder, FLAC__byte bytes[], size_t *size,
                                                void *data) {
  (void)decoder;
  Stream *stream = data;
  if (*size > stream->write_offset - stream->read_offset) *size = stream->write_offset - stream->read_offset;
  memcpy(bytes, stream->bytes + stream->read_offset, *size);
  stream->read_offset += *size;
  return *size ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderWriteStatus digest_samples(const FLAC__StreamDecoder *decoder, const FLAC__Frame *frame,
                                                     const FLAC__int32 *const channels[], void *data) {
  (void)decoder, (void)data;
  for (int c = 0; c < 2; c++) update_digest(channels[c], frame->header.blocksize * sizeof **channels);
  return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void report_decoder_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                                 void *data) {
  (void)decoder, (void)data;
  report_failure(__FILE__, __LINE__, FLAC__StreamDecoderErrorStatusString[status]);
}

static void encode_stream(const FLAC__int32 *samples, int frame_count, int level, Stream *stream) {
  FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
  CHECK(encoder);
  FLAC__stream_encoder_set_channels(encoder, 2);
  FLAC__stream_encoder_set_bits_per_sample(encoder, 16);
  FLAC__stream_encoder_set_sample_rate(encoder, SAMPLE_RATE);
  FLAC__stream_encoder_set_compression_level(encoder, level);
  CHECK(!FLAC__stream_encoder_init_stream(encoder, write_bytes, NULL, NULL, NULL, stream));
  for (int offset = 0; offset + CHUNK_FRAME_COUNT <= frame_count; offset += CHUNK_FRAME_COUNT)
    CHECK(FLAC__stream_encoder_process_interleaved(encoder, samples + 2 * offset, CHUNK_FRAME_COUNT));
  CHECK(FLAC__stream_encoder_finish(encoder));
  FLAC__stream_encoder_delete(encoder);
  update_digest(stream->bytes, stream->write_offset);
}

static void decode_stream(Stream *stream) {
  FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
  CHECK(decoder);
  CHECK(!FLAC__stream_decoder_init_stream(decoder, read_bytes, NULL, NULL, NULL, NULL, digest_samples, NULL,
                                          report_decoder_error, stream));
  CHECK(FLAC__stream_decoder_process_until_end_of_stream(decoder));
  FLAC__stream_decoder_delete(decoder);
}

int main(int argc, char **argv) {
  int frame_count = SAMPLE_RATE * (select_input(argc, argv) ? 7 : 8);
  int16_t *music = generate_music(frame_count, SAMPLE_RATE);
  FLAC__int32 *samples = allocate_array(2 * frame_count, sizeof *samples);
  for (int i = 0; i < 2 * frame_count; i++) samples[i] = music[i];
  FLAC__byte *bytes = allocate_array(frame_count, 5);
  for (int iteration = 0; iteration < 8; iteration++) {
    Stream stream = {.bytes = bytes, .capacity = 5 * frame_count};
    encode_stream(samples, frame_count, iteration % 2 ? 8 : 5, &stream);
    decode_stream(&stream);
  }
  return print_digest();
}
