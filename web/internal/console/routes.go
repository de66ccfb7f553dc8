package console

import (
	"net/http"

	screens "github.com/toolward/toolward/templates/console"
)

// The pages that have forms on them, or pages below them.
const (
	accountPage   = "/account"
	orgPage       = "/orgs/:org"
	serversPage   = orgPage + "/servers"
	serverPage    = serversPage + "/:server"
	settingsPage  = serverPage + "/settings"
	builderPage   = serverPage + "/builder"
	policiesPage  = serverPage + "/policies"
	historyPage   = policiesPage + "/:policy"
	grantsPage    = serverPage + "/grants"
	approvalsPage = orgPage + "/approvals"
	memoryPage    = orgPage + "/memory"
	membersPage   = orgPage + "/members"
	groupsPage    = orgPage + "/groups"
	groupPage     = groupsPage + "/:group"
	keysPage      = "/operator/keys"
	messagesPage  = "/operator/messages"
	overridesPage = "/operator/overrides"
	crawlsPage    = "/operator/crawls"
)

// routes is every page and action, and who may use it.
func routes() []route {
	return []route{
		page("/setup", anyone, setupForm, screens.Setup).only(asPage),
		action("/setup", anyone, "/setup", setUp),
		page("/sign-in", anyone, signInOptions, screens.SignIn).only(asPage),
		action("/sign-in", anyone, "/sign-in", signIn),
		page("/sign-up", anyone, signUpForm, screens.SignUp).only(asPage),
		action("/sign-up", anyone, "/sign-up", signUp),
		page("/join", anyone, joinForm, screens.Join).only(asPage),
		action("/join", anyone, "/join", join),
		page("/reset", anyone, resetForm, screens.Reset).only(asPage),
		action("/reset", anyone, "/reset", resetPassword),
		download("/sso", anyone, beginOpenID).only(asPage),
		download("/sso/callback", anyone, finishOpenID).only(asPage),

		page("", signedIn, home, screens.Account),
		page("/limit", signedIn, limit, screens.Limit),
		download("/oauth/callback", signedIn, finishLogin),
		page(accountPage, signedIn, account, screens.Account),
		action("/account/password", signedIn, accountPage, changePassword),
		actionOnce("/account/tokens", signedIn, accountPage, createToken, screens.Secret),
		action("/account/tokens/:id/revoke", signedIn, accountPage, revokeToken),
		page(consentPage, signedIn, showConsent, screens.Consent),
		action(consentPage, signedIn, consentPage, answerConsent),
		page(clientsPage, signedIn, listClients, screens.Clients),
		action(clientsPage+"/:id/revoke", signedIn, clientsPage, disconnectClient),
		download(shownPage, signedIn, showSecret).only(asPage),
		action(shownPage+"/done", signedIn, shownPage, putSecretAway).only(asPage),
		action("/orgs", signedIn, accountPage, createOrganization),
		action("/sign-out", signedIn, "/sign-in", signOut),

		page(orgPage, viewer, listServers, screens.Servers),
		page(serversPage, viewer, listServers, screens.Servers),
		action(serversPage, admin, serversPage, registerServer),
		page(serverPage, viewer, showServer, screens.Server),
		action(serverPage+"/refresh", manager, serverPage, refreshServer),
		action(serverPage+"/accept", manager, serverPage, acceptChange),
		action(serverPage+"/dismiss", manager, serverPage, dismissChange),
		page(settingsPage, admin, showSettings, screens.Settings),
		action(settingsPage, admin, settingsPage, setRecording),
		action(serverPage+"/credentials", admin, settingsPage, setCredentials),
		actionThen(serverPage+"/login", admin, settingsPage, beginLogin, screens.Continue),
		action(serverPage+"/logout", admin, settingsPage, endLogin),
		action(serverPage+"/delete", admin, settingsPage, deleteServer),

		page(orgPage+"/accounts", viewer, listOwnAccounts, screens.OwnAccounts),
		page(ownAccountPage, viewer, showOwnAccount, screens.YourAccount),
		action(ownAccountPage+"/key", viewer, ownAccountPage, connectKey),
		actionThen(ownAccountPage+"/login", viewer, ownAccountPage, beginOwnLogin, screens.Continue),
		action(ownAccountPage+"/disconnect", viewer, ownAccountPage, disconnectAccount),
		action(ownAccountPage+"/grants/:grant", viewer, ownAccountPage, allowGrant),
		action(serverPage+"/accounts", admin, settingsPage, setAccountKind),
		download("/oauth/client.json", anyone, clientDocument).only(asPage),
		download("/oauth/login.json", anyone, loginDocument).only(asPage),

		page(builderPage, viewer, openBuilder, screens.Builder),
		actionThen(builderPage, viewer, builderPage, draft, screens.Builder),
		page(policiesPage, viewer, listPolicies, screens.Policies),
		action(policiesPage, manager, builderPage, savePolicy),
		page(historyPage, viewer, showHistory, screens.History),
		download(historyPage+"/policy.json", viewer, downloadPolicy),
		{method: http.MethodPut, path: historyPage + "/policy.json", needs: manager, formats: asJSON, handle: uploadPolicy},
		action(historyPage+"/rollback", manager, historyPage, rollBack),
		action(historyPage+"/delete", manager, historyPage, deletePolicy),

		page(grantsPage, viewer, listGrants, screens.Grants),
		actionOnce(grantsPage, admin, grantsPage, issueGrant, screens.Issued),
		action(grantsPage+"/:grant", manager, grantsPage, changeGrant),
		actionOnce(grantsPage+"/:grant/rotate", admin, grantsPage, rotateGrant, screens.Issued),
		action(grantsPage+"/:grant/revoke", admin, grantsPage, revokeGrant),

		page(approvalsPage, manager, inbox, screens.Inbox),
		action(approvalsPage+"/:id", manager, approvalsPage, answerApproval),
		page(orgPage+"/connect", viewer, directions, screens.Connect),
		page(orgPage+"/activity", viewer, activity, screens.Activity),
		page(orgPage+"/log", viewer, showLog, screens.Log),
		download(orgPage+"/log.csv", viewer, exportCSV),
		download(orgPage+"/log.jsonl", viewer, exportLines),
		page(memoryPage, viewer, showMemory, screens.Memory),
		action(memoryPage+"/clear", viewer, memoryPage, clearMemory),
		page(orgPage+"/changes", viewer, listEvents, screens.Events),

		page(membersPage, viewer, listMembers, screens.Members),
		action(membersPage+"/:id", admin, membersPage, setRole),
		action(membersPage+"/:id/remove", admin, membersPage, removeMember),
		actionOnce(orgPage+"/invitations", admin, membersPage, invite, screens.Secret),
		action(orgPage+"/invitations/:id/revoke", admin, membersPage, revokeInvitation),
		action(orgPage+"/approvers", admin, approvalsPage, setApprovers),
		action(orgPage+"/webhook", admin, approvalsPage, setWebhook),
		action(orgPage+"/webhook/test", admin, approvalsPage, testWebhook),

		page(membersPage+"/:id", viewer, showPerson, screens.Person),
		page(groupsPage, viewer, listGroups, screens.Groups),
		action(groupsPage, admin, groupsPage, createGroup),
		page(groupPage, viewer, showGroup, screens.Group),
		action(groupPage, admin, groupPage, changeGroup),
		action(groupPage+"/move", admin, groupsPage, moveGroup),
		action(groupPage+"/delete", admin, groupPage, deleteGroup),
		action(groupPage+"/members", admin, groupPage, addToGroup),
		action(groupPage+"/members/remove", admin, groupPage, removeFromGroup),
		action(groupPage+"/servers", admin, groupPage, assignServer),
		action(groupPage+"/servers/:server", manager, groupPage, changeAssignment),
		action(groupPage+"/servers/:server/remove", admin, groupPage, unassignServer),

		page(fleetPage, viewer, listMachines, screens.Machines),
		action(fleetPage+"/:id/remove", viewer, fleetPage, removeMachine),
		page(approvedPage, viewer, listApproved, screens.Approved),
		action(approvedPage+"/ask", viewer, approvedPage, askFor),
		action(approvedPage, admin, approvedPage, answerFor),
		action(approvedPage+"/remove", admin, approvedPage, unlist),
		action(approvedPage+"/settings", admin, approvedPage, setBlocking),

		page(keysPage, operator, listKeys, screens.Keys),
		actionOnce(keysPage, operator, keysPage, issueKey, screens.Secret),
		action(keysPage+"/:id/revoke", operator, keysPage, revokeKey),
		page(messagesPage, operator, listMessages, viewing(messageView, screens.Messages)),
		action(messagesPage+"/:id/delete", operator, messagesPage, deleteMessage),
		page(overridesPage, operator, listOverrides, viewing(overrideView, screens.Overrides)),
		action(overridesPage, operator, overridesPage, setOverride),
		action(overridesPage+"/clear", operator, overridesPage, clearOverride),
		page(crawlsPage, operator, listCrawls, viewing(crawlView, screens.Crawls)),
		action(crawlsPage, operator, crawlsPage, requestCrawl),
		page("/operator/changes", operator, listEvents, screens.Events),
	}
}
