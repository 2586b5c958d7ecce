package patcher

import (
	"errors"
	"slices"

	"dsh-retry-five/patcher/internal/selftest"
	"dsh-retry-five/patcher/msg"
)

// routes is in the order of preference.
var routes = []route{archiveRoute{}, filesRoute{}, hookRoute{}, sourceRoute{}, pluginRoute{}}

// A route is one way to put the patch in force. No method writes anything.
type route interface {
	name() Route
	// holds reports whether some of a patch is in place this way.
	holds(*survey) bool
	// suits returns why [Auto] should try the route, if it should. obstacle is
	// what stopped a route that is preferred to it, or nil.
	suits(s *survey, obstacle error) (why msg.Text, ok bool)
	// allows returns why the route cannot be taken now, or nil.
	allows(*survey) error
	// describe completes a report whose modules have the states of their own files.
	describe(*survey, *Report)
	// loads returns what the behaviour test must load, with the patch and without:
	// once the edits are made or, if pending is false, as things stand.
	// A refusal says why there is nothing to test.
	loads(s *survey, edits []edit, pending bool) (subject, control selftest.Target, err error)
	// apply plans the patch. notDriven is as in [Tested].
	apply(s *survey, edits []edit, notDriven []string) (*plan, error)
	// restore plans the undoing of what the route holds.
	restore(*survey) (*plan, error)
}

// A homeRoute lives in DSH's home and edits no module. A command acts on it
// only if [Options] name it, and then on no other route.
type homeRoute interface {
	route
	// find returns the site of a command that names the route.
	find(root string, opts Options) (*site, error)
	// mention adds what there is to say of the route to the report of another.
	mention(*survey, *Report)
}

func routeNames() []Route {
	names := []Route{Auto}
	for _, r := range routes {
		names = append(names, r.name())
	}
	return names
}

// routeNamed returns the route of that name, or nil.
func routeNamed(name Route) route {
	if i := slices.IndexFunc(routes, func(r route) bool { return r.name() == name }); i >= 0 {
		return routes[i]
	}
	return nil
}

// holding returns the routes that the command acts on and that hold some of a patch.
func holding(s *survey) []route {
	return slices.DeleteFunc(slices.Clone(routes), func(r route) bool {
		home, _ := r.(homeRoute)
		return home != s.home || !r.holds(s)
	})
}

// A choice is a route, and why it is taken.
type choice struct {
	route
	why msg.Text
}

var inUse = msg.T("the install was patched this way", "此安装已用这种方式打过补丁")

func (o Options) asksForRoute() bool { return o.Route != "" && o.Route != Auto }

// choose returns the route that Apply takes or, with an error, the one that it
// would. An install keeps its route until it is restored, so that it is never
// patched twice.
func choose(s *survey, opts Options) (choice, error) {
	if held := holding(s); len(held) > 0 {
		c := choice{held[0], inUse}
		if opts.asksForRoute() && opts.Route != c.name() {
			return c, msg.Refuse("other-route",
				msg.T("the install already holds a patch by the %s route", "此安装已有用 %s 方式打的补丁", c.name()),
				msg.T("leave out --route, or run restore first", "请去掉 --route，或先运行 restore"))
		}
		err := c.allows(s)
		if refusal, ok := errors.AsType[*msg.Refusal](err); ok && (refusal.Code == "route-unavailable" || errors.Is(err, errPinned)) {
			err = msg.Refuse(refusal.Code, refusal.Cause, restoreFirst) // which frees the choice
		}
		return c, err
	}
	if opts.asksForRoute() {
		c := choice{routeNamed(opts.Route), msg.T("asked for with --route", "由 --route 指定")}
		if c.route == nil {
			return c, errUnavailable(opts.Route, msg.T("there is no such route", "没有这种方式"))
		}
		return c, c.allows(s)
	}

	var first choice
	var obstacle error
	for _, r := range routes {
		why, ok := r.suits(s, obstacle)
		if !ok {
			continue
		}
		err := r.allows(s)
		if err == nil || opts.Wait && errors.Is(err, errRunning) {
			return choice{r, why}, err
		} else if obstacle == nil {
			first, obstacle = choice{r, why}, err
		}
	}
	return first, obstacle
}

func errUnavailable(name Route, obstacle msg.Text) error {
	return msg.Refuse("route-unavailable",
		msg.T("the %s route cannot be taken: %s", "不能使用 %s 方式：%s", name, obstacle),
		msg.T("leave out --route, and a route that fits is chosen", "请去掉 --route，程序会自动选择合适的方式"))
}
