# shellcheck shell=bash
# Sourced by the scripts here.
# shellcheck source=tests/support/jobs.sh
. "${top_srcdir:?}/tests/support/jobs.sh"

mistakes_end_the_job() {
    for where in host kernel; do
        ends_with failure 'rocshmem_short_put: .*locale 2.*COMM_ERR_LOCALE' node:2 $where bad-pe
        ends_with failure 'rocshmem_short_p: .*symmetric' alone $where not-symmetric
        ends_with failure 'rocshmem_short_test: .*comparison 99' alone $where bad-comparison
        ends_with 7 'before the call' alone $where exit
        ends_with 0 'before the call' alone $where clean-exit
    done
}
