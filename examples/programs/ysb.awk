# The query of the application `ysb`, with its default windows and campaigns:
#
#   spbench exec -app ysb -program 'awk -f ysb.awk' -batch-size auto -test-result
#
# A record is time,user,page,ad,address,ad_type,action, and the action of a view is 0.
function emit(campaign) {
  for (campaign in views) printf "%d,%d,%d,%d\n", start, start + WINDOW_MS, campaign, views[campaign]
  split("", views)
  fflush()
}
BEGIN { FS = ","; WINDOW_MS = 10000; CAMPAIGNS = 100 }
$1 >= start + WINDOW_MS { emit(); start = $1 - $1 % WINDOW_MS }
$7 == 0 { views[$4 % CAMPAIGNS]++ }
END { emit() }
