/* LMDB maps a writable file with room to grow (MEM_RESERVE), and Wine cannot map past a file's end. This stands in for
   the three calls that LMDB takes from ntdll, and lengthens the file instead. Read-only views are left as they are. */
#include <windows.h>

#define REAL(name) ((LONG (*)())(void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), name))

/* LMDB maps a section right after it has made it. */
static __thread HANDLE lastFile;

__declspec(dllexport) LONG NtClose(HANDLE handle) { return REAL("NtClose")(handle); }

__declspec(dllexport) LONG NtCreateSection(HANDLE *section, ULONG access, void *attributes, LARGE_INTEGER *size,
                                           ULONG protection, ULONG flags, HANDLE file) {
  lastFile = file;
  return REAL("NtCreateSection")(section, access, attributes, size, protection, flags, file);
}

__declspec(dllexport) LONG NtMapViewOfSection(HANDLE section, HANDLE process, void **address, ULONG_PTR zeroBits,
                                              SIZE_T commit, LARGE_INTEGER *offset, SIZE_T *size, ULONG inherit,
                                              ULONG type, ULONG protection) {
  HANDLE longer = type == MEM_RESERVE ? CreateFileMappingW(lastFile, 0, PAGE_READWRITE, *size >> 32, *size, 0) : 0;
  LONG status = REAL("NtMapViewOfSection")(longer ? longer : section, process, address, zeroBits, commit, offset, size,
                                           inherit, 0, protection);
  if (longer) CloseHandle(longer);
  return status;
}
