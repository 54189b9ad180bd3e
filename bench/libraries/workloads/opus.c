/* Encodes and decodes stereo music and wideband speech, which use the CELT and SILK layers respectively. */
#include <opus.h>

#include "workload.h"

enum { MUSIC_RATE = 48000, SPEECH_RATE = 16000, PACKETS_PER_SECOND = 50 };

static void encode_and_decode(const int16_t *samples, int duration_seconds, int sample_rate, int channel_count,
                              int application, int bit_rate) {
  OpusEncoder *encoder = opus_encoder_create(sample_rate, channel_count, application, NULL);
  OpusDecoder *decoder = opus_decoder_create(sample_rate, channel_count, NULL);
  CHECK(encoder && decoder);
  CHECK(opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bit_rate)) == OPUS_OK);
  int frame_count = sample_rate / PACKETS_PER_SECOND;
  for (int i = 0; i < duration_seconds * PACKETS_PER_SECOND; i++, samples += frame_count * channel_count) {
    unsigned char packet[1500];
    int16_t decoded[2 * MUSIC_RATE / PACKETS_PER_SECOND];
    int size = opus_encode(encoder, samples, frame_count, packet, sizeof packet);
    CHECK(size > 0);
    CHECK(opus_decode(decoder, packet, size, decoded, frame_count, 0) == frame_count);
    update_digest(packet, size);
    update_digest(decoded, frame_count * channel_count * sizeof *decoded);
  }
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
}

int main(int argc, char **argv) {
  int is_training = select_input(argc, argv), duration_seconds = is_training ? 11 : 12;
  encode_and_decode(generate_music(duration_seconds * MUSIC_RATE, MUSIC_RATE), duration_seconds, MUSIC_RATE, 2,
                    OPUS_APPLICATION_AUDIO, is_training ? 96000 : 128000);
  encode_and_decode(generate_speech(duration_seconds * SPEECH_RATE, SPEECH_RATE), duration_seconds, SPEECH_RATE, 1,
                    OPUS_APPLICATION_VOIP, is_training ? 16000 : 20000);
  return print_digest();
}
