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
	AdviceMayBeOff  Advice = "may-be-off" // not retried, and no retry was seen since
	AdviceWasOff    Advice = "was-off"    // not retried, but a retry was seen since
	AdviceKey       Advice = "key"
	AdviceForbidden Advice = "forbidden"
	AdviceSignIn    Advice = "sign-in"
	AdviceBalance   Advice = "balance"
	AdviceOutage    Advice = "outage"
	AdviceUnclear   Advice = "unclear" // upstream, and an outage or not
	AdviceRefused   Advice = "refused"
	AdviceContent   Advice = "content" // a content filter
	AdviceOverflow  Advice = "overflow"
	AdviceNoAnswer  Advice = "no-answer"
	AdviceOpen      Advice = "open" // only the conversation can say more
)

var nextSteps = map[Advice]msg.Text{
	AdviceMayBeOff: msg.T(`Our retries did not step in, and may be off. Run "dsh-retry-five status". To go on with the task, type "continue".`,
		"本程序的重试没有介入，可能并未生效。请运行“dsh-retry-five status”。要接着做该任务，请输入“继续”。"),
	AdviceWasOff: msg.T(`Our retries did not step in then, and have worked since. Type "continue".`,
		"当时本程序的重试没有介入，此后已正常工作。请输入“继续”。"),
	AdviceKey: msg.T(`The key is missing or was refused. Correct it in DSH's settings, then type "continue".`,
		"密钥缺失或被拒绝。请在 DSH 的设置中更正密钥，再输入“继续”。"),
	AdviceForbidden: msg.T(`Access was denied. Check the key, what it may use, and any proxy or VPN. Then type "continue".`,
		"访问被拒绝。请检查密钥及其权限，以及代理或 VPN 设置，再输入“继续”。"),
	AdviceSignIn: msg.T(`The DeepSeek account is signed out. Sign in again, then type "continue".`,
		"DeepSeek 账号已退出登录。请在 DSH 中重新登录，再输入“继续”。"),
	AdviceBalance: msg.T(`The quota or the balance is used up. Top it up, then type "continue".`,
		"配额或余额已用完。请到提供方处充值，再输入“继续”。"),
	AdviceOutage: msg.T(`The outage outlasted the waits. Type "continue". To wait longer next time, see "dsh-retry-five patience".`,
		"故障时间超过了重试的总等待时间。请输入“继续”。下次想等得更久，请看“dsh-retry-five patience”。"),
	AdviceUnclear: msg.T(`Read the error in DSH, and type "continue". If it was an outage, "dsh-retry-five patience" can make DSH wait longer.`,
		"请在 DSH 中查看错误，再输入“继续”。若是上游故障，可用“dsh-retry-five patience”让 DSH 等得更久。"),
	AdviceRefused: msg.T(`The provider kept refusing the request. Type "continue". If that fails, the conversation may be at fault: start a new one. `+
		`If that fails too, check the model and its settings.`,
		"提供方始终拒绝该请求。请输入“继续”。若仍失败，问题可能出在该会话的内容上，请新建会话。若新会话也失败，请检查模型及其设置。"),
	AdviceContent: msg.T("The provider's content filter refused the conversation, and is likely to do so again. Start a new one, in other words or with another model.",
		"该会话被提供方的内容审核拒绝，再试多半仍会被拒。请新建会话，换种说法或换个模型。"),
	AdviceOverflow: msg.T(`The conversation is too long for the model. Type "continue", and DSH tries again to shorten it. If that fails, start a new conversation.`,
		"会话对该模型来说太长了。请输入“继续”，DSH 会再次尝试压缩它。若仍失败，请新建会话。"),
	AdviceNoAnswer: msg.T(`The model gave no answer, also when we asked again. Type "continue". If this happens often, try another model.`,
		"模型没有给出回答，重新请求后仍是如此。请输入“继续”。若经常发生，请换个模型。"),
	AdviceOpen: msg.T(`Read the error in DSH. Once its cause is gone, type "continue".`, "请在 DSH 中查看具体错误，排除原因后输入“继续”。"),
}

// noSuchModel is the next step of [AdviceRefused] where no conversation can be at fault.
var noSuchModel = msg.T(`The provider knows no such model or address. Correct the model's settings, then type "continue".`,
	"提供方没有这个模型或地址。请更正模型的设置，再输入“继续”。")

// adviseInWords returns the advice on a loss, and its words.
func adviseInWords(loss history.Loss, lastRetry time.Time) (Advice, msg.Text) {
	advice := advise(loss, lastRetry)
	if advice == AdviceRefused && loss.Status == 404 {
		return advice, noSuchModel
	}
	return advice, nextSteps[advice]
}

func advise(loss history.Loss, lastRetry time.Time) Advice {
	switch {
	case loss.Kind == history.Unanswered:
		return AdviceNoAnswer
	case loss.Kind == history.Unprotected && lastRetry.After(loss.Time):
		return AdviceWasOff
	case loss.Kind == history.Unprotected:
		return AdviceMayBeOff
	case loss.OutOfBalance:
		return AdviceBalance
	case loss.Code == "FORBIDDEN" || loss.Code == "AUTH" && loss.Status == 403:
		return AdviceForbidden
	}
	switch loss.Code {
	case "AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL":
		return AdviceKey
	case "ACCOUNT_TOKEN_INVALID", "ACCOUNT_SIGN_IN_REQUIRED":
		return AdviceSignIn
	case "QUOTA", "ACCOUNT_QUOTA":
		return AdviceBalance
	case "CONTENT_REFUSED":
		return AdviceContent
	case "CONTEXT_WINDOW_EXCEEDED":
		return AdviceOverflow
	case "SERVER", "RATE_LIMIT", "TIMEOUT", "TRANSPORT", "STREAM_CLOSED":
		return AdviceOutage
	}
	// The other codes say less than the status does.
	switch {
	case loss.Status == 402:
		return AdviceBalance
	case loss.Status == 408:
		return AdviceOutage
	case loss.Status/100 == 4 || loss.Code == "INVALID_REQUEST":
		return AdviceRefused
	case loss.Code == "PI_AI_ERROR" || loss.Code == "UPSTREAM_ERROR" || loss.Code == "EMPTY_RESPONSE":
		return AdviceUnclear
	}
	return AdviceOpen
}
