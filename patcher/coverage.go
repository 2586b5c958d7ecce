package patcher

import (
	"cmp"

	"dsh-retry-five/patcher/msg"
)

// Covers lists the kinds of failure that are retried.
var Covers = []msg.Text{
	msg.T("HTTP 4xx and 5xx", "HTTP 4xx/5xx"),
	msg.T("auth and quota", "鉴权/配额"),
	msg.T("timeouts", "超时"),
	msg.T("HTTP/2 and SSE cuts", "HTTP2/SSE 中断"),
	msg.T("network loss", "网络断开"),
	msg.T("early closes", "上游提前关流"),
	msg.T("sticky and continuation routing errors", "sticky/continuation 路由错误"),
	msg.T("SDK throws", "SDK 抛错"),
	msg.T("unknown codes", "未知错误码"),
	msg.T("empty responses", "无有效响应"),
}

// withoutLayer says what happens on a release where a [Layer] does not work.
var withoutLayer = map[string]msg.Text{
	"guard": msg.T("a reply that is cut or useless, and an error that an adapter throws, may not be retried",
		"被截断或无法使用的回复，以及适配器抛出的错误，可能不会重试"),
	"wire": msg.T("a server's Retry-After may not be obeyed, and the count of requests may differ for some failures",
		"可能不遵守服务器的 Retry-After，部分错误的请求次数也可能不同"),
	"summary":  msg.T("a summary that fails is not retried", "生成摘要失败时不会重试"),
	"hang":     msg.T("a stream that only keeps alive does not time out", "只发保活信号的流不会超时"),
	"emoji":    msg.T("half an emoji can still stop a conversation", "半个表情符号仍可能使会话无法继续"),
	"patience": msg.T("patience has no effect", "耐心等待不起作用"),
}

// NotVerified lists what no test has shown of this patch, on the system goos.
func (r *Report) NotVerified(goos string) []msg.Text {
	list := []msg.Text{msg.T("a real provider", "真实上游"), msg.T("the app's UI", "应用界面")}
	if r.DesktopVersion != "" {
		list = append(list, msg.T("the apps' Electron 43 and later (41 was run on Linux, with a stand-in for one DSH module)",
			"应用自带的 Electron 43 及更高版本（在 Linux 上运行过 41，并替换了 DSH 的一个模块）"))
	}
	if r.Platform == "windows" || r.Platform == "darwin" {
		list = append(list, msg.T("Electron and its integrity check on Windows and macOS", "Windows 和 macOS 上的 Electron 及其完整性校验"))
	}
	if r.Platform == "darwin" && r.Route != Plugin {
		list = append(list, msg.T("whether macOS opens the patched app", "macOS 是否允许打开打过补丁的应用"))
	}
	switch goos {
	case "windows":
		list = append(list, msg.T("real Windows (this program was tried only under Wine)", "真实的 Windows（本程序只在 Wine 下测试过）"))
	case "darwin":
		list = append(list, msg.T("macOS (this program was not tried on it)", "macOS（本程序未在其上测试过）"))
	}
	return list
}

// Versions words the versions of the app and of the harness.
func (r *Report) Versions() msg.Text {
	known := func(version string) msg.Text {
		return msg.Text{EN: cmp.Or(version, "(version unknown)"), ZH: cmp.Or(version, "（版本未知）")}
	}
	if r.DesktopVersion == "" {
		return msg.T("harness %s", "Harness %s", known(r.HarnessVersion))
	}
	return msg.T("Desktop %s, harness %s", "Desktop %s，Harness %s", r.DesktopVersion, known(r.HarnessVersion))
}
