; Edits the user's PATH in a buffer of its own, since NSIS would cut a string off at 1,024 characters.

!macro EditPath UN
; Adds $INSTDIR\bin if $R0 is "add", and otherwise removes it.
Function ${UN}EditPath
  ; That is HKEY_CURRENT_USER at either width.
  System::Call 'advapi32::RegCreateKeyExW(p -2147483647, w "Environment", i 0, p 0, i 0, i 3, p 0, *p .r0, p 0) i .r1'
  ; $2 holds ";PATH;", so that each entry lies between two semicolons. PATH itself starts at $3.
  System::Alloc 140000
  Pop $2
  IntPtrOp $3 $2 + 2
  System::Call 'kernel32::lstrcpyW(p r2, w ";")'
  ${If} $1 = 0
    System::Call 'advapi32::RegQueryValueExW(p r0, w "Path", p 0, *i .r4, p r3, *i 131072) i .r1'
  ${EndIf}
  ${If} $1 = 2 ; There is none yet.
    StrCpy $1 0
    StrCpy $4 2
  ${ElseIf} $4 <> 1
  ${AndIf} $4 <> 2
    StrCpy $1 13 ; It is not text.
  ${EndIf}

  ${If} $1 = 0
    System::Call 'kernel32::lstrlenW(p r2) i .r7'
    IntOp $7 $7 * 2
    IntPtrOp $7 $2 + $7
    IntPtrOp $7 $7 - 2
    System::Call '*$7(&i2 .r8)'
    System::Call 'kernel32::lstrcatW(p r2, w ";")'
    StrCpy $6 ";$INSTDIR\bin;"
    System::Call 'shlwapi::StrStrIW(p r2, w r6) p .r5'
    ${If} $R0 == "add"
    ${AndIf} $5 P= 0
      ; A semicolon that ends PATH ends it afterwards too, so that a removal gives back what was there.
      ${If} $8 = 59
        System::Call 'kernel32::lstrcpyW(p r7, w r6)'
        ${If} $7 P<> $2
          System::Call 'kernel32::lstrcatW(p r2, w ";")'
        ${EndIf}
      ${Else}
        IntPtrOp $7 $7 + 2
        System::Call 'kernel32::lstrcpyW(p r7, w r6)'
      ${EndIf}
    ${ElseIf} $R0 != "add"
    ${AndIf} $5 P<> 0
      StrLen $7 "$INSTDIR\bin;"
      IntOp $7 $7 * 2
      IntPtrOp $7 $5 + $7
      System::Call 'kernel32::lstrlenW(p r7) i .r8'
      IntOp $8 $8 + 1
      IntOp $8 $8 * 2
      System::Call 'kernel32::RtlMoveMemory(p r5, p r7, p r8)'
    ${EndIf}

    ; The last semicolon gives way to the end of the string.
    System::Call 'kernel32::lstrlenW(p r3) i .r8'
    ${If} $8 > 1
      IntOp $8 $8 * 2
      IntPtrOp $7 $2 + $8
      System::Call '*$7(&i2 0)'
      System::Call 'advapi32::RegSetValueExW(p r0, w "Path", i 0, i r4, p r3, i r8) i .r1'
    ${Else}
      DeleteRegValue HKCU Environment Path
    ${EndIf}
  ${EndIf}
  System::Free $2
  System::Call 'advapi32::RegCloseKey(p r0)'

  ${If} $1 <> 0
    MessageBox MB_ICONEXCLAMATION "Your PATH could not be changed (error $1). Please $R0 $INSTDIR\bin yourself." /SD IDOK
    SetErrorLevel 1
  ${EndIf}
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
FunctionEnd
!macroend

!insertmacro EditPath ""
!insertmacro EditPath "un."
