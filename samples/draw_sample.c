/*
 * Draws the sample picture, as PPM on standard output: glossy balls on a chequered floor at
 * sunset, which has smooth gradients, strong colours, hard edges and ever finer detail.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { WIDTH = 2400, HEIGHT = 1600, RAYS_PER_SIDE = 2, BOUNCES = 3 };

typedef struct Vector {
    double x, y, z;
} Vector;

typedef struct Ray {
    Vector origin, direction;
} Ray;

/* A ball rests on the floor, which is y = 0. */
typedef struct Ball {
    double x, z, radius;
    Vector colour;
    double gloss;
    int stripes;
} Ball;

typedef struct Surface {
    double distance;
    Vector normal, colour;
    double gloss;
} Surface;

static const Ball balls[] = {
    {0.15, 6.6, 1.25, {0.5, 0.5, 0.55}, 0.85, 0},   {-1.85, 5.2, 0.8, {0.85, 0.02, 0.03}, 0.06, 14},
    {1.85, 4.9, 0.68, {0.01, 0.16, 0.85}, 0.1, 0},  {-0.45, 3.9, 0.33, {1, 0.62, 0.01}, 0.08, 0},
    {0.62, 3.7, 0.25, {0.01, 0.5, 0.12}, 0.06, 30}, {5.2, 12, 0.9, {0.6, 0.03, 0.5}, 0.1, 0},
};

static const Vector white = {1, 1, 1};
static const Vector to_light = {-0.6, 0.64, -0.48};
static const Vector to_sun = {-0.36, 0.08, 0.9295};

static double dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static Vector scaled(Vector a, double factor)
{
    return (Vector){a.x * factor, a.y * factor, a.z * factor};
}

static Vector plus(Vector a, Vector b, double factor)
{
    return (Vector){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static Vector mix(Vector a, Vector b, double share_of_b)
{
    return plus(scaled(a, 1 - share_of_b), b, share_of_b);
}

static Vector sky(Vector direction)
{
    double height = fmax(direction.y, 0);
    Vector colour = mix((Vector){0.02, 0.1, 0.45}, (Vector){1, 0.4, 0.16}, exp(-7 * height));
    double from_sun = 1 - dot(direction, to_sun);
    double glow = from_sun < 0.0008 ? 4 : 0.7 * exp(-70 * from_sun);
    return plus(colour, (Vector){1, 0.7, 0.3}, glow);
}

static void meet_ball(Ray ray, const Ball *ball, Surface *nearest)
{
    Vector from_centre = plus(ray.origin, (Vector){ball->x, ball->radius, ball->z}, -1);
    double along = -dot(from_centre, ray.direction);
    double inside = along * along - dot(from_centre, from_centre) + ball->radius * ball->radius;
    if (along <= 0 || inside <= 0 || along - sqrt(inside) >= nearest->distance)
        return;
    double distance = along - sqrt(inside);
    Vector normal = scaled(plus(from_centre, ray.direction, distance), 1 / ball->radius);
    bool on_stripe = sin(ball->stripes * (normal.y + 0.5 * normal.x)) > 0.3;
    *nearest = (Surface){distance, normal, on_stripe ? white : ball->colour, ball->gloss};
}

/* Its distance is infinite for the sky. */
static Surface first_surface(Ray ray)
{
    Surface nearest = {.distance = INFINITY};
    if (ray.direction.y < 0) {
        double distance = -ray.origin.y / ray.direction.y;
        Vector at = plus(ray.origin, ray.direction, distance);
        bool dark = fmod(floor(1.6 * at.x + 1.1 * at.z) + floor(1.6 * at.z - 1.1 * at.x), 2) != 0;
        Vector colour = dark ? (Vector){0.01, 0.04, 0.06} : (Vector){0.8, 0.74, 0.62};
        nearest = (Surface){distance, {0, 1, 0}, colour, 0.08};
    }
    for (size_t i = 0; i < sizeof balls / sizeof *balls; i++)
        meet_ball(ray, &balls[i], &nearest);
    return nearest;
}

static Vector trace(Ray ray, int bounces)
{
    Surface surface = first_surface(ray);
    if (isinf(surface.distance))
        return sky(ray.direction);

    Vector at = plus(ray.origin, ray.direction, surface.distance);
    double facing = -dot(ray.direction, surface.normal);
    Ray mirrored = {at, plus(ray.direction, surface.normal, 2 * facing)};
    bool lit = isinf(first_surface((Ray){at, to_light}).distance);
    Vector colour =
        scaled(surface.colour, 0.2 + lit * 0.8 * fmax(dot(surface.normal, to_light), 0));
    if (bounces > 0) {
        double gloss = surface.gloss + (1 - surface.gloss) * pow(1 - facing, 8);
        colour = mix(colour, trace(mirrored, bounces - 1), gloss);
    }
    double highlight = dot(mirrored.direction, to_light);
    return lit && highlight > 0.9 ? plus(colour, white, pow(highlight, 150)) : colour;
}

static Vector pixel(int x, int y)
{
    Vector sum = {0, 0, 0};
    for (int row = 0; row < RAYS_PER_SIDE; row++) {
        for (int column = 0; column < RAYS_PER_SIDE; column++) {
            double right = x + (column + 0.5) / RAYS_PER_SIDE - 0.5 * WIDTH;
            double up = 0.42 * HEIGHT - y - (row + 0.5) / RAYS_PER_SIDE;
            Vector direction = {right, up, 0.83 * WIDTH};
            Ray ray = {{0, 1.4, 0}, scaled(direction, 1 / sqrt(dot(direction, direction)))};
            sum = plus(sum, trace(ray, BOUNCES), 1.0 / (RAYS_PER_SIDE * RAYS_PER_SIDE));
        }
    }
    return sum;
}

static void put_sample(double light)
{
    putchar((int)lround(255 * pow(fmin(light, 1), 1 / 2.2)));
}

int main(void)
{
    printf("P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            Vector colour = pixel(x, y);
            put_sample(colour.x);
            put_sample(colour.y);
            put_sample(colour.z);
        }
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("draw_sample");
        return 1;
    }
    return 0;
}
