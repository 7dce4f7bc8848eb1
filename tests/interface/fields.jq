# The path and type of every value. A null promises nothing, since a later build may know more.
[
	paths(. != null) as $path
	| ($path | map(if type == "number" then "[]" else "." + . end) | join(""))
	  + " " + (getpath($path) | type)
]
| unique
# How deep a tree goes, and which functions key a map, is the recording's affair.
| map(gsub("(\\.branches\\[\\]){2,}"; ".branches[]") | sub("\\.locks\\.[^ ]+"; ".locks.*"))
| unique[]
| "\($case): \(.)"
