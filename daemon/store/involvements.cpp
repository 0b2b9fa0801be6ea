#include "store/involvements.h"

namespace tw::store {

std::vector<Involvement> list_involvements(Store& store, const std::string& builder, const std::string& sha,
                                           std::int64_t arrival, std::optional<std::int64_t> red_build) {
  std::vector<Involvement> found;
  // Parents are not stored. The command that reverts a merge shows it to be one, and a build lists a commit
  // after all its ancestors.
  for (sql::Query row = store.query(R"(
      SELECT id, verdict, closed_at IS NULL, ?4 BETWEEN first_build AND last_build, first_build < ?3,
             culprit ->> 'sha' = ?2, merge = ?2, instr(suspects, ?2) > 0,
             needs_port AND (culprit ->> 'sha' = ?2 OR instr(cause ->> 'likely_reason', substr(?2, 1, 12)) > 0),
             instr(revert_command, ' -m ') > 0 AND NOT EXISTS (
               SELECT 1 FROM commits AS own CROSS JOIN commits AS blamed USING (build_id)
               WHERE own.sha = ?2 AND blamed.sha = culprit ->> 'sha' AND blamed.position < own.position),
             has_other_errors,
             EXISTS (SELECT 1 FROM probes WHERE incident_id = incidents.id AND revision = ?2
                     AND outcome = 'passes' AND remark = 'none')
      FROM incidents WHERE +builder = ?1 AND +merged_into IS NULL AND id IN (
        SELECT id FROM incidents WHERE culprit IS NOT NULL AND json_extract(culprit, '$.sha') = ?2
        UNION SELECT id FROM incidents WHERE merge != '' AND merge = ?2
        UNION SELECT id FROM incidents INDEXED BY undecided_incidents WHERE builder = ?1 AND first_build >= ?3
          AND verdict IN ('investigating', 'unknown') AND instr(suspects, ?2) > 0
        UNION SELECT id FROM incidents WHERE builder = ?1 AND coalesce(fixed_build, last_build) >= ?4
          AND first_build <= ?4)
      ORDER BY id)",
                                    builder, sha, arrival, red_build);
       row.next();) {
    Involvement& each = found.emplace_back();
    row.read(each.incident_id, each.verdict, each.is_open, each.is_in_build, each.is_older, each.is_culprit,
             each.is_merge, each.is_suspect, each.needs_port, each.may_be_in_culprit, each.has_other_errors,
             each.has_passed);
  }
  return found;
}

}  // namespace tw::store
