/* What a report's rows cannot show, and the option that would. */
#pragma once

#include "profiler/report/report.h"

/** Fills report.advice from the report's totals. */
void advice_write(struct report *report);

/** A class's name in --locks, by its bit number. */
const char *lock_class_name(unsigned int bit);
