package rules

import _ "embed" // for Causes

// Causes is the table of why a task fails, as JSON. /retries and history both
// take their advice from it. No retry and no wait depends on it.
//
// It is a list of rows, and the first that fits a failure gives the advice: a
// stable code as "advice", and the cause with the next step as "en" and "zh". A
// row fits if any entry of its "when" does. An entry fits if each list that it has
// holds a match:
//
//	statuses  the HTTP status, its class such as "5xx", or "none"
//	codes     the failure's code
//	words     a part of the failure's message, in lower case
//
// Two codes are not DSH's. DOUBTFUL_REPLY stands for a turn that was retried and
// ended with no answer. SUMMARY_FAILED stands for an overflow whose summary failed,
// and comes with the summary's message.
//
//go:embed js/causes.json
var Causes string
