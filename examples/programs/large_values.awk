# Passes on the lines whose last field is large. Its answers are matched by their ids:
#
#   spbench exec -program 'gawk -f large_values.awk' -match 'id=(\d+)' -frequency 5000 -duration 5
#
# With mawk, which reads its input in blocks, add -W interactive.
BEGIN { FS = "," }
$NF >= 900 { print $1, "is too large"; fflush() }
