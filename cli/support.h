// What several commands do alike.
#pragma once

#include "cli/invocation.h"
#include "cli/progress_line.h"
#include "core/names.h"
#include "core/table.h"
#include "settings/point.h"
#include "settings/study_tables.h"
#include "sweep/run.h"

namespace podsim {

/// To standard output, in the point's format.
void print(const Table& table, const Point& point);

Table without(const Table& table, const Names& columns);

bool forced(const Invocation& invocation);
RunOptions options_for(const Point& point, ProgressLine& line);

/// Returns the exit status.
int report_failed_rows(const Table& results);

/// For commands that would otherwise pass over these tables of a study file in silence.
void refuse_mix(const StudyTables& workload);
void refuse_phases(const StudyTables& workload);

}  // namespace podsim
