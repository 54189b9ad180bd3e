/* Converts a photograph from sRGB to a wide-gamut space and to Lab, at 8 bits, 16 bits and in floating point. */
#include <lcms2.h>

#include "workload.h"

static cmsHPROFILE create_wide_gamut_profile(void) {
  static const cmsCIExyY white = {0.3127, 0.3290, 1};
  static const cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
  cmsToneCurve *gamma = cmsBuildGamma(NULL, 2.2);
  CHECK(gamma);
  cmsHPROFILE profile = cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){gamma, gamma, gamma});
  cmsFreeToneCurve(gamma);
  return profile;
}

static void convert_pixels(const void *input, cmsHPROFILE input_profile, uint32_t input_format, void *output,
                           cmsHPROFILE output_profile, uint32_t output_format, int pixel_count) {
  cmsHTRANSFORM transform =
      cmsCreateTransform(input_profile, input_format, output_profile, output_format, INTENT_RELATIVE_COLORIMETRIC, 0);
  CHECK(transform);
  cmsDoTransform(transform, input, output, pixel_count);
  cmsDeleteTransform(transform);
  update_digest(output, pixel_count * T_CHANNELS(output_format) * T_BYTES(output_format));
}

int main(int argc, char **argv) {
  int width = select_input(argc, argv) ? 900 : 1024, height = 768, pixel_count = width * height;
  cmsHPROFILE srgb = cmsCreate_sRGBProfile(), wide_gamut = create_wide_gamut_profile(),
              lab = cmsCreateLab4Profile(NULL);
  CHECK(srgb && wide_gamut && lab);
  uint8_t *photo = generate_photo(width, height);
  void *first_buffer = allocate_array(pixel_count, 3 * sizeof(uint16_t)),
       *second_buffer = allocate_array(pixel_count, 3 * sizeof(uint16_t));
  for (int iteration = 0; iteration < 3; iteration++) {
    convert_pixels(photo, srgb, TYPE_RGB_8, first_buffer, wide_gamut, TYPE_RGB_8, pixel_count);
    convert_pixels(photo, srgb, TYPE_RGB_8, first_buffer, lab, TYPE_Lab_16, pixel_count);
    convert_pixels(first_buffer, lab, TYPE_Lab_16, second_buffer, wide_gamut, TYPE_RGB_16, pixel_count);
    /* Floating point is many times slower, so it converts 1/8 of the pixels to take a similar time. */
    convert_pixels(second_buffer, wide_gamut, TYPE_RGB_16, first_buffer, lab, TYPE_Lab_FLT, pixel_count / 8);
  }
  return print_digest();
}
