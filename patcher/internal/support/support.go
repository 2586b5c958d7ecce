// Package support prepares what a user sends when something does not work. It
// lets through only what it knows to be harmless, and puts [Hidden] for the rest.
package support

import "dsh-retry-five/patcher/msg"

// Command spells a command for the install and the home that the user has just named, without their paths.
func Command(words string) msg.Text {
	return msg.T(`"dsh-retry-five %s" (with the same path and --home, if you gave them)`,
		"“dsh-retry-five %s”（这次如果给了路径或 --home，请照样加上）", words)
}

// Diagnose is the step that ends each hint which asks for a report.
var Diagnose = msg.T("run %s and send what it prints to whoever supplied this program", "请运行%s，并把输出发给向你提供本程序的人", Command("diagnose"))

// DiagnoseTest is [Diagnose] for a failed test, whose cases may pass when diagnose runs them again.
var DiagnoseTest = msg.T("%s, along with this message", "%s，同时附上这条消息", Diagnose)
