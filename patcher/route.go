package patcher

import (
	"errors"
	"slices"

	"dsh-retry-five/patcher/internal/backup"
	"dsh-retry-five/patcher/internal/hook"
	"dsh-retry-five/patcher/msg"
)

// routeInUse returns the route by which the install holds all or some of a
// patch, or "".
func (s *survey) routeInUse() Route {
	switch {
	case s.hooked():
		return Hook
	case !s.marked() && !slices.ContainsFunc(s.recorded, backup.Checked.Ours):
		return ""
	case s.Checkout:
		return Source
	case s.manifest != nil && Route(s.manifest.Route) != Hook:
		return Route(s.manifest.Route)
	case s.listed():
		return Archive
	}
	return Files
}

var inUse = msg.T("the install was patched this way", "此安装已用这种方式打过补丁")

func (o Options) asksForRoute() bool { return o.Route != "" && o.Route != Auto }

// chooseRoute returns the route that Apply takes, and why. An install keeps
// its route until it is restored, so that it is never patched twice. With
// errRunning, the route is the one that it takes once the app is quit.
func (s *survey) chooseRoute(opts Options) (Route, msg.Text, error) {
	asked := opts.asksForRoute()
	if route := s.routeInUse(); route != "" {
		if asked && opts.Route != route {
			return "", msg.Text{}, msg.Refuse("other-route",
				msg.T("the install already holds a patch by the %s route", "此安装已有用 %s 方式打的补丁", route),
				msg.T("leave out --route, or run restore first", "请去掉 --route，或先运行 restore"))
		}
		return route, inUse, s.allows(route)
	}
	if asked {
		return opts.Route, msg.T("asked for with --route", "由 --route 指定"), s.allows(opts.Route)
	}

	switch {
	case s.Checkout:
		return Source, msg.T("this is a Git checkout of the harness", "这是 Harness 的 Git 源码仓库"), nil
	case !s.listed():
		return Files, msg.T("the packages are loose files", "三个包是普通文件，不在归档内"), nil
	}
	listed := msg.T("app.asar lists the packages", "三个包列在 app.asar 中")
	err := s.allows(Archive)
	switch {
	case err == nil:
		return Archive, listed, nil
	case errors.Is(err, errPinned) && s.allows(Files) == nil:
		return Files, msg.T("app.asar is pinned, and the packages are unpacked", "app.asar 受完整性校验保护，而三个包已解包在外"), nil
	case errors.Is(err, errPinned) && s.allows(Hook) == nil:
		return Hook, msg.T("app.asar is pinned, so it cannot be replaced", "app.asar 受完整性校验保护，不能替换"), nil
	case errors.Is(err, errRunning) && !opts.Wait && s.allows(Hook) == nil:
		return Hook, msg.T("the app is running, so app.asar cannot be replaced", "DSH 正在运行，不能替换 app.asar"), nil
	}
	return Archive, listed, err
}

// allows returns why a route cannot be taken now, or nil.
func (s *survey) allows(route Route) error {
	var obstacle msg.Text
	switch {
	case !slices.Contains(Routes, route):
		obstacle = msg.T("there is no such route", "没有这种方式")
	case s.Checkout && route != Source:
		obstacle = msg.T("a checkout is patched in its sources, never in its build output", "源码仓库只改源码，不改编译产物")
	case route == Source && !s.Checkout:
		obstacle = msg.T("this is not a Git checkout of the harness", "这不是 Harness 的 Git 源码仓库")
	case route == Hook && s.Host == "":
		obstacle = msg.T("this install has no host-module-fallback.mjs", "此安装没有 host-module-fallback.mjs")
	case route == Hook && !hook.Suits(s.BundledNode()):
		obstacle = msg.T("in the app's own Node, a load hook would change how other modules load", "在应用自带的 Node 中，load 钩子会改变其他模块的加载方式")
	case route == Files && slices.ContainsFunc(s.Modules, packed):
		obstacle = msg.T("the packages are inside app.asar", "三个包在 app.asar 内部")
	case route == Archive && !s.listed():
		obstacle = msg.T("no app.asar lists the packages", "没有列出这三个包的 app.asar")
	case route == Archive:
		fuses, err := s.fuses()
		switch {
		case err != nil:
			return err
		case fuses.Integrity:
			return errPinned
		case s.running:
			return errRunning
		}
		return nil
	default:
		return nil
	}
	return msg.Refuse("route-unavailable",
		msg.T("the %s route cannot be taken: %s", "不能使用 %s 方式：%s", route, obstacle),
		msg.T("leave out --route, and a route that fits is chosen", "请去掉 --route，程序会自动选择合适的方式"))
}
