#include "profiler/compare/student.h"

#include <glib.h>
#include <math.h>

#define EULER_GAMMA 0.5772156649015329

/* With whole degrees of freedom, the integral is a finite series in the angle atan(t / sqrt(n)). */
double student_tails(double t, unsigned int degrees)
{
	degrees = MIN(degrees, DEGREES_MAX);

	double angle = atan(fabs(t) / sqrt(degrees)), cosine = cos(angle);
	double term = degrees % 2 ? cosine : 1, sum = 0;

	for (unsigned int k = 2 + degrees % 2; k <= degrees; k += 2) {
		sum += term;
		term *= cosine * cosine * (k - 1) / k;
	}
	sum *= sin(angle);
	return fmax(1 - (degrees % 2 ? (angle + sum) * M_2_PI : sum), 0);
}

double student_critical(struct student_level *level, unsigned int degrees)
{
	double *known = &level->known[MIN(degrees, DEGREES_MAX)];
	double low = 1e-3, high = 1e12;

	if (*known)
		return *known;
	while (high > low * (1 + 1e-6)) {
		double middle = sqrt(low * high);

		if (student_tails(middle, degrees) > level->level)
			low = middle;
		else
			high = middle;
	}
	return *known = high;
}

/* digamma(n / 2) - log(n / 2), by the recurrence from 1/2 or 1. */
double log_variance_bias(unsigned int degrees)
{
	double digamma = -EULER_GAMMA - (degrees % 2 ? 2 * M_LN2 : 0);

	for (unsigned int k = 2 - degrees % 2; k < degrees; k += 2)
		digamma += 2.0 / k;
	return digamma - log(degrees / 2.0);
}

/* trigamma(n / 2), likewise. */
double log_variance_scatter(unsigned int degrees)
{
	double trigamma = M_PI * M_PI / (degrees % 2 ? 2 : 6);

	for (unsigned int k = 2 - degrees % 2; k < degrees; k += 2)
		trigamma -= 4.0 / k / k;
	return trigamma;
}
