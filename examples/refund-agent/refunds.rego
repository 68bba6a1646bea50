package refunds

default verdict := {"decision": "allow", "rule": "within_limit"}

verdict := {"decision": "block", "rule": "over_10000"} if {
	to_number(input.amount) > 10000
} else := {"decision": "require_approval", "rule": "over_1000"} if {
	to_number(input.amount) > 1000
}
