package main

import (
	"errors"
	"log"
	goruntime "runtime"
	"strings"
	"sync"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// These name the sets of buttons.
	answerable = "answerable"
	abridged   = "abridged"
	reviewable = "reviewable"

	showAction = "show"
)

// newNotices ties notices to the system's notifications. Those are set up at the first one, when a Mac asks for leave.
func (s *shell) newNotices() *notices {
	setUp := sync.OnceValue(s.setUpNotifications)
	return &notices{
		home: s.home,
		post: func(n notice) {
			options := runtime.NotificationOptions{ID: n.id, Title: n.title, Body: n.body, CategoryID: abridged}
			if n.whole {
				options.CategoryID = answerable
			} else if strings.HasPrefix(n.id, finishedPrefix) {
				options.CategoryID = reviewable
			}
			err := setUp()
			if err == nil {
				err = runtime.SendNotificationWithActions(s.window(), options)
			}
			if err != nil {
				log.Printf("no notification was shown: %v", err)
			}
		},
		remove: func(id string) {
			if setUp() == nil {
				_ = runtime.RemoveDeliveredNotification(s.window(), id) // the user may have closed it
			}
		},
	}
}

func (s *shell) setUpNotifications() error {
	window := s.window()
	if err := runtime.InitializeNotifications(window); err != nil {
		return err
	}
	if _, err := runtime.RequestNotificationAuthorization(window); err != nil {
		return err
	}
	runtime.OnNotificationResponse(window, s.respond)
	allow := runtime.NotificationAction{ID: api.Approve, Title: "Allow once"}
	deny := runtime.NotificationAction{ID: api.Deny, Title: "Deny", Destructive: true}
	show := runtime.NotificationAction{ID: showAction, Title: "Show"}
	review := runtime.NotificationAction{ID: showAction, Title: "Review"}
	return errors.Join(
		runtime.RegisterNotificationCategory(window, runtime.NotificationCategory{ID: reviewable, Actions: []runtime.NotificationAction{review}}),
		runtime.RegisterNotificationCategory(window, runtime.NotificationCategory{ID: answerable, Actions: []runtime.NotificationAction{allow, deny, show}}),
		runtime.RegisterNotificationCategory(window, runtime.NotificationCategory{ID: abridged, Actions: []runtime.NotificationAction{show, deny}}))
}

func (s *shell) respond(result runtime.NotificationResult) {
	switch action := result.Response.ActionIdentifier; {
	case result.Error != nil:
	case action == api.Approve || action == api.Deny:
		if !s.notices.answer(result.Response.ID, action) {
			s.launched("/inbox")
		}
	// On Linux, Wails reports a dismissal as a click on the notification.
	case action == showAction || goruntime.GOOS != "linux":
		s.launched(routeOfNotice(result.Response.ID))
	}
}
