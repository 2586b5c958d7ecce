package patcher

import (
	"time"

	"dsh-retry-five/patcher/internal/history"
	"dsh-retry-five/patcher/msg"
)

// An Advice names the next step after a lost turn.
type Advice string

// The next steps.
const (
	AdviceMayBeOff    Advice = "may-be-off" // not retried, and no retry was seen since
	AdviceWasOff      Advice = "was-off"    // not retried, but a retry was seen since
	AdviceKey         Advice = "key"
	AdviceForbidden   Advice = "forbidden"
	AdviceSignIn      Advice = "sign-in"
	AdviceBalance     Advice = "balance"
	AdviceQuota       Advice = "quota" // a limit that will reset, or else a spent balance
	AdviceCertificate Advice = "certificate"
	AdviceOutage      Advice = "outage"  // down, busy or out of reach
	AdviceUnclear     Advice = "unclear" // upstream, and an outage or not
	AdviceRefused     Advice = "refused"
	AdviceContent     Advice = "content" // a content filter
	AdviceOverflow    Advice = "overflow"
	AdviceNoAnswer    Advice = "no-answer"
	AdviceBadReply    Advice = "bad-reply" // a reply that DSH cannot use
	AdviceOpen        Advice = "open"      // only the conversation can say more
)

// advise returns the advice on a loss, and its words. They are those of /retries,
// unless we did not retry: only all the logs together can tell what that means.
func advise(loss history.Loss, lastRetry time.Time) (Advice, msg.Text) {
	switch {
	case loss.Kind != history.Unprotected:
		return Advice(loss.Advice.Name), msg.Text{EN: loss.Advice.EN, ZH: loss.Advice.ZH}
	case lastRetry.After(loss.Time):
		return AdviceWasOff, msg.T(`Our retries did not step in then, and have worked since. Type "continue".`,
			"当时本程序的重试没有介入，此后已正常工作。请输入“继续”。")
	}
	return AdviceMayBeOff, msg.T(`Our retries did not step in, and may be off. Run "dsh-retry-five status". To go on with the task, type "continue".`,
		"本程序的重试没有介入，可能并未生效。请运行“dsh-retry-five status”。要接着做该任务，请输入“继续”。")
}
