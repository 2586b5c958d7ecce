package cli

import (
	"context"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// A command is one row of [commands]. Of its functions only run must be set.
type command struct {
	name, operands string
	summary        msg.Text
	// flags are those that it takes beside the common ones.
	flags []string
	// check refuses a command line that it cannot run.
	check func(*invocation) error
	run   func(context.Context, *invocation) (result, error)

	// Once run has succeeded, text writes the report for people, extras gives
	// what the JSON holds beside it, and exit the exit code.
	text   func(*printer, *invocation, result)
	extras func(result) *promise
	exit   func(result) int
}

// A result is what a command has to tell. Any part may be nil.
type result struct {
	*patcher.Report
	*patcher.Diagnosis
	History  *patcher.HistoryReport  `json:"history,omitzero"`
	Patience *patcher.PatienceReport `json:"patience,omitzero"`
}

// commands is in the order of the help.
var commands = []command{{
	name: "guide", operands: "[ROOT]",
	summary: msg.T("do it all step by step, with questions", "向导：一问一答，逐步完成"),
	flags:   []string{"home"},
	check:   checkGuide,
	run:     runGuide,
}, {
	name: "apply", operands: "[ROOT]",
	summary: msg.T("test the patch, back up the originals, patch", "先测试，再备份原文件并打补丁"),
	flags:   []string{"route", "home", "dry-run", "no-test", "wait"},
	run:     onInstall(patcher.Apply),
	text:    (*printer).applied,
	extras:  promised,
}, {
	name: "status", operands: "[ROOT]",
	summary: msg.T("say whether retries are in force", "查看重试是否已生效"),
	flags:   []string{"route", "home"},
	check:   pluginOnly,
	run: func(_ context.Context, in *invocation) (result, error) {
		report, err := patcher.StatusWith(in.path, in.options)
		return result{Report: report}, err
	},
	text: (*printer).status,
	exit: func(r result) int {
		if r.Patched {
			return exitOK
		}
		return exitNotPatched
	},
}, {
	name: "test", operands: "[ROOT]",
	summary: msg.T("run the offline behaviour test on the install", "对此安装运行离线行为测试"),
	flags:   []string{"route", "home"},
	check:   pluginOnly,
	run:     onInstall(patcher.Test),
	text:    (*printer).tested,
}, {
	name: "history", operands: "[ROOT]",
	summary: msg.T("say what retries did, from DSH's logs", "根据 DSH 的日志，查看重试的效果"),
	flags:   []string{"home", "days"},
	check:   checkHistory,
	run:     runHistory,
	text:    (*printer).history,
}, {
	name: "patience", operands: "[MINUTES] [ROOT]",
	summary: msg.T("show or set how long to wait", "查看或设置耐心等待的时长"),
	flags:   []string{"home"},
	check:   checkPatience,
	run:     runPatience,
	text:    (*printer).patience,
}, {
	name: "restore", operands: "[ROOT]",
	summary: msg.T("undo the patch", "回滚补丁"),
	flags:   []string{"route", "home", "wait"},
	check:   pluginOnly,
	run:     onInstall(patcher.Restore),
	text:    (*printer).restored,
}, {
	name: "diagnose", operands: "[ROOT]",
	summary: msg.T("print a text to send with a problem", "生成一段用于反馈问题的文字"),
	flags:   []string{"home", "no-test"},
	run: func(ctx context.Context, in *invocation) (result, error) {
		diagnosis, err := patcher.Diagnose(ctx, in.path, in.version, in.options)
		return result{Diagnosis: diagnosis}, err
	},
	text: (*printer).diagnosed,
}, {
	name: "repack", operands: "IN.asar -o OUT.asar",
	summary: msg.T("patch an archive in a build", "在构建流程中给归档打补丁"),
	flags:   []string{"output"},
	check: func(in *invocation) error {
		if in.path == "" || in.output == "" {
			return usage(msg.T("repack needs IN.asar and -o OUT.asar", "repack 需要 IN.asar 和 -o OUT.asar"))
		}
		return nil
	},
	run: func(ctx context.Context, in *invocation) (result, error) {
		report, err := patcher.Repack(ctx, in.path, in.output)
		return result{Report: report}, err
	},
	text: (*printer).repacked,
}}

// pluginOnly is for the commands that see for themselves how an app was patched.
func pluginOnly(in *invocation) error {
	if route := in.options.Route; route != patcher.Auto && route != patcher.Plugin {
		return usage(msg.T("%s does not take --route, except --route plugin", "%s 不接受 --route（--route plugin 除外）", in.name))
	}
	return nil
}

// An action is one of package patcher's commands.
type action func(ctx context.Context, root string, opts patcher.Options) (*patcher.Report, error)

func onInstall(do action) func(context.Context, *invocation) (result, error) {
	return func(ctx context.Context, in *invocation) (result, error) {
		report, err := do(ctx, in.path, in.options)
		return result{Report: report}, err
	}
}
