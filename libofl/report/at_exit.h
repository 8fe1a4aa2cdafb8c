// What libofl writes when the process ends.
#pragma once

// Writes the statistics, the profile and the end of the trace, as far as they were asked for, and only once.
void write_reports(void);
