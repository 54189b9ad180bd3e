/* Resamples music, and applies echo cancellation and noise suppression to speech. */
#include <speex/speex_echo.h>
#include <speex/speex_preprocess.h>
#include <speex/speex_resampler.h>

#include "workload.h"

enum { MUSIC_RATE = 44100, OUTPUT_RATE = 48000, CHUNK_FRAME_COUNT = 1024 };
enum { SPEECH_RATE = 16000, BLOCK_LENGTH = SPEECH_RATE / 50, FILTER_LENGTH = SPEECH_RATE / 5 };

static void resample_music(int frame_count, int quality) {
  int16_t *music = generate_music(frame_count, MUSIC_RATE), output[4 * CHUNK_FRAME_COUNT];
  SpeexResamplerState *resampler = speex_resampler_init(2, MUSIC_RATE, OUTPUT_RATE, quality, NULL);
  CHECK(resampler);
  for (int offset = 0; offset + CHUNK_FRAME_COUNT <= frame_count;) {
    spx_uint32_t input_count = CHUNK_FRAME_COUNT, output_count = ARRAY_LENGTH(output) / 2;
    CHECK(!speex_resampler_process_interleaved_int(resampler, music + 2 * offset, &input_count, output, &output_count));
    update_digest(output, 2 * output_count * sizeof *output);
    offset += input_count;
  }
  speex_resampler_destroy(resampler);
  free(music);
}

static void cancel_echo_and_noise(int frame_count, int delay) {
  int16_t *playback = generate_speech(frame_count, SPEECH_RATE), *capture = generate_speech(frame_count, SPEECH_RATE),
          output[BLOCK_LENGTH];
  for (int i = 2 * delay; i < frame_count; i++)
    capture[i] = capture[i] / 4 + playback[i - delay] / 2 - playback[i - 2 * delay] / 5;
  SpeexEchoState *echo = speex_echo_state_init(BLOCK_LENGTH, FILTER_LENGTH);
  SpeexPreprocessState *denoiser = speex_preprocess_state_init(BLOCK_LENGTH, SPEECH_RATE);
  CHECK(echo && denoiser);
  CHECK(!speex_echo_ctl(echo, SPEEX_ECHO_SET_SAMPLING_RATE, &(int){SPEECH_RATE}));
  CHECK(!speex_preprocess_ctl(denoiser, SPEEX_PREPROCESS_SET_ECHO_STATE, echo));
  for (int offset = 0; offset + BLOCK_LENGTH <= frame_count; offset += BLOCK_LENGTH) {
    speex_echo_cancellation(echo, capture + offset, playback + offset, output);
    speex_preprocess_run(denoiser, output);
    update_digest(output, sizeof output);
  }
  speex_preprocess_state_destroy(denoiser);
  speex_echo_state_destroy(echo);
  free(playback), free(capture);
}

int main(int argc, char **argv) {
  int is_training = select_input(argc, argv);
  resample_music(MUSIC_RATE * (is_training ? 11 : 12), SPEEX_RESAMPLER_QUALITY_DESKTOP);
  cancel_echo_and_noise(SPEECH_RATE * (is_training ? 45 : 40), is_training ? 410 : 650);
  return print_digest();
}
