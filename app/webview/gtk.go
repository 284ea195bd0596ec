//go:build linux && cgo && desktop

package webview

/*
#cgo pkg-config: gtk+-3.0 webkit2gtk-4.1
#include <webkit2/webkit2.h>

static gboolean decide(WebKitWebView *view, WebKitPolicyDecision *decision, WebKitPolicyDecisionType type, gpointer data) {
	if (type == WEBKIT_POLICY_DECISION_TYPE_RESPONSE)
		return FALSE;
	WebKitNavigationAction *action = webkit_navigation_policy_decision_get_navigation_action(WEBKIT_NAVIGATION_POLICY_DECISION(decision));
	const char *uri = webkit_uri_request_get_uri(webkit_navigation_action_get_request(action));
	if (type == WEBKIT_POLICY_DECISION_TYPE_NAVIGATION_ACTION && g_str_has_prefix(uri, "wails://wails/"))
		return FALSE;
	g_printerr("draftbox-app: refused to leave the app's page\n");
	webkit_policy_decision_ignore(decision);
	return TRUE;
}

static void visit(GtkWidget *widget, gpointer data) {
	if (WEBKIT_IS_WEB_VIEW(widget))
		g_signal_connect(widget, "decide-policy", G_CALLBACK(decide), NULL);
	else if (GTK_IS_CONTAINER(widget))
		gtk_container_foreach(GTK_CONTAINER(widget), visit, NULL);
}

static gboolean confine(gpointer data) {
	GList *windows = gtk_window_list_toplevels();
	for (GList *window = windows; window; window = window->next)
		visit(window->data, NULL);
	g_list_free(windows);
	// F10 belongs to the program in the terminal.
	g_object_set(gtk_settings_get_default(), "gtk-menu-bar-accel", "<Control><Shift>F10", NULL);
	return G_SOURCE_REMOVE;
}

static void confine_soon(void) { g_idle_add_full(G_PRIORITY_HIGH, confine, NULL, NULL); }
*/
import "C"

// Confine keeps the webview from loading any page but the app's own. Call it
// before Wails runs: it acts as the main loop starts, before the page's first script.
func Confine() { C.confine_soon() }
