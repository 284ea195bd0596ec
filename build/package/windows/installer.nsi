; Installs Draftbox for one user, without an administrator's rights. installer.sh defines STAGE, VERSION, NUMBER and SIGN.
Unicode true
; Not every NSIS has this one, and Wine may run no other.
!if /FileExists "${NSISDIR}\Stubs\lzma_solid-amd64-unicode"
  Target amd64-unicode
!endif
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetDateSave off
AllowSkipFiles off

!include LogicLib.nsh
!include MUI2.nsh
!include x64.nsh
!include build\package\windows\path.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Draftbox"
!define RETIRED "$INSTDIR\draftbox-old"

Name Draftbox
OutFile "${STAGE}.exe"
InstallDir "$LOCALAPPDATA\Programs\Draftbox"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
BrandingText "Draftbox ${VERSION}"
VIProductVersion "${NUMBER}.0"
VIAddVersionKey ProductName Draftbox
VIAddVersionKey FileDescription "Draftbox's installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "Licensed under Apache-2.0"
!ifdef SIGN
  !uninstfinalize 'bash build/package/windows/sign.sh "%1"' = 0
!endif

!define MUI_FINISHPAGE_TEXT "Open a new terminal and run 'draftbox doctor'. It says if WSL2 or Lima is missing."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This stops your sandboxes and removes the programs. Your drafts and settings stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail MESSAGE
  MessageBox MB_ICONSTOP "${MESSAGE}" /SD IDOK
  Abort
!macroend

; Windows cannot delete a program that runs, but it can rename one, which then runs on.
!macro Retire FILE
  Delete "$INSTDIR\${FILE}"
  ${If} ${FileExists} "$INSTDIR\${FILE}"
    CreateDirectory "${RETIRED}"
    GetTempFileName $0 "${RETIRED}"
    Delete $0
    Rename "$INSTDIR\${FILE}" $0
  ${EndIf}
  ${If} ${FileExists} "$INSTDIR\${FILE}"
    !insertmacro Fail "$INSTDIR\${FILE} is in use. Run 'draftbox shutdown', close the app, and try again."
  ${EndIf}
!macroend

!macro RemoveFiles
  RMDir /r "${RETIRED}"
  !insertmacro Retire bin\draftbox.exe
  !insertmacro Retire bin\draftboxd.exe
  !insertmacro Retire bin\draftbox-app.exe
  RMDir /r "$INSTDIR\share\draftbox"
  RMDir /r "$INSTDIR\share\doc\draftbox"
  Delete "$SMPROGRAMS\Draftbox.lnk"
!macroend

Section
  ${IfNot} ${IsNativeAMD64}
    !insertmacro Fail "Draftbox needs Windows on an x64 processor."
  ${EndIf}
  System::Call 'shlwapi::StrChrW(w d, i 59) p .r0'
  ${If} $0 P<> 0
    !insertmacro Fail "A folder with a semicolon in its name cannot be on PATH. Choose another."
  ${EndIf}

  !insertmacro RemoveFiles
  SetOutPath $INSTDIR
  File /r "${STAGE}\*"
  WriteUninstaller "$INSTDIR\uninstall-draftbox.exe"
  ${If} ${FileExists} "$INSTDIR\bin\draftbox-app.exe"
    CreateShortcut /NoWorkingDir "$SMPROGRAMS\Draftbox.lnk" "$INSTDIR\bin\draftbox-app.exe"
  ${EndIf}

  WriteRegStr HKCU "${ENTRY}" DisplayName Draftbox
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\bin\draftbox-app.exe"
  WriteRegStr HKCU "${ENTRY}" Publisher Draftbox
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall-draftbox.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall-draftbox.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
  StrCpy $R0 add
  Call EditPath
SectionEnd

Section Uninstall
  ; Afterwards nothing could stop the VM, or remove the login entry.
  nsExec::ExecToLog /TIMEOUT=120000 '"$INSTDIR\bin\draftbox.exe" shutdown'
  Pop $0
  nsExec::ExecToLog /TIMEOUT=30000 '"$INSTDIR\bin\draftbox.exe" serve --no-at-login'
  Pop $0

  !insertmacro RemoveFiles
  ${If} ${FileExists} "${RETIRED}"
    WriteRegStr HKCU "Software\Microsoft\Windows\CurrentVersion\RunOnce" Draftbox \
      '"$SYSDIR\cmd.exe" /d /c rmdir /s /q "${RETIRED}" & rmdir "$INSTDIR"'
  ${EndIf}
  StrCpy $R0 remove
  Call un.EditPath
  DeleteRegKey HKCU "${ENTRY}"
  Delete "$INSTDIR\uninstall-draftbox.exe"
  RMDir "$INSTDIR\bin"
  RMDir "$INSTDIR\share\doc"
  RMDir "$INSTDIR\share"
  RMDir $INSTDIR
SectionEnd
