// too_few_iterations: a blur that shares out an image's channels, run on a grey image with one.
#include "example.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_CHANNELS = 4,
    SIZE = 512,
    RADIUS = 12,
};

static float image[MOST_CHANNELS][SIZE][SIZE], blurred[MOST_CHANNELS][SIZE][SIZE];

static void blur_row(int channel, int row)
{
    for (int column = RADIUS; column < SIZE - RADIUS; column++)
        for (int down = -RADIUS; down <= RADIUS; down++)
            for (int across = -RADIUS; across <= RADIUS; across++) {
                float value = image[channel][row + down][column + across];
                float contrast = value - image[channel][row][column];
                blurred[channel][row][column] += value * expf(-contrast * contrast);
            }
}

static void blur(int channels, bool collapses)
{
    if (collapses) {
#pragma omp parallel for collapse(2) schedule(dynamic)
        for (int channel = 0; channel < channels; channel++)
            for (int row = RADIUS; row < SIZE - RADIUS; row++)
                blur_row(channel, row);
    } else {
#pragma omp parallel for // @fault
        for (int channel = 0; channel < channels; channel++)
            for (int row = RADIUS; row < SIZE - RADIUS; row++)
                blur_row(channel, row);
    }
}

int main(int argc, char **argv)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            image[0][row][column] = (float)((row ^ column) % 7) / 7;
    blur(1, is_fixed(argc, argv));
    printf("centre: %.1f\n", (double)blurred[0][SIZE / 2][SIZE / 2]);
    return 0;
}
