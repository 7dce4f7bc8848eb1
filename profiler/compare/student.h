/* Student's t distribution, and the moments of a log variance, for whole degrees of freedom. */
#pragma once

/* From here on the distribution is as good as normal, and more degrees count as this many. */
#define DEGREES_MAX 200

/** The chance of a value further from 0 than @t, on either side. It is exact to about 1e-15. */
double student_tails(double t, unsigned int degrees);

/* The critical values of one two-sided level, each found once. Set @level and zero the rest. */
struct student_level {
	double level;
	double known[DEGREES_MAX + 1];
};

double student_critical(struct student_level *level, unsigned int degrees);

/* The mean and variance of log(sample variance / true variance), for normal data. */
double log_variance_bias(unsigned int degrees);
double log_variance_scatter(unsigned int degrees);
