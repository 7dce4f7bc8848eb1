/* Distributions for seeded simulations. */
#pragma once

#include <glib.h>
#include <math.h>

/* SIMULATION_SCALE=25 in the environment runs that many times the trials, for a closer figure. */
#define TRIALS(count) ((count)*MAX(atoi(g_getenv("SIMULATION_SCALE") ?: ""), 1))

static inline double random_normal(GRand *random)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(random)));

	return radius * cos(2 * M_PI * g_rand_double(random));
}

/* Its mean is 1. */
static inline double random_log_normal(GRand *random, double spread)
{
	return spread ? exp(spread * random_normal(random) - spread * spread / 2) : 1;
}

static inline double random_poisson(GRand *random, double mean)
{
	unsigned int count = 0;

	if (mean > 30)
		return round(fmax(mean + sqrt(mean) * random_normal(random), 0));
	for (double left = exp(mean); (left *= g_rand_double(random)) > 1;)
		count++;
	return count;
}

static inline double random_log_uniform(GRand *random, double low, double high)
{
	return exp(g_rand_double_range(random, log(low), log(high)));
}
