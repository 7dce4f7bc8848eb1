/* What a report's rows cannot show, and the option that would. */
#pragma once

#include "profiler/report/report.h"

/** Says what @recording lacks for the names and holders that the report shows. */
void advice_on_lock_names(struct report *report, struct recording *recording);

/** Fills report.advice from the report's totals. */
void advice_write(struct report *report);

/** A class's name in --locks, by its bit number. */
const char *lock_class_name(unsigned int bit);
