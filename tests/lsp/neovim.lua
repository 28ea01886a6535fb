-- Uses the documented set-up as a person would, and writes what it saw as JSON.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "gave up waiting for " .. what)
end

local function place()
  return { name = vim.fs.basename(vim.api.nvim_buf_get_name(0)), line = vim.fn.getline(".") }
end

local function is_attached(file)
  return #vim.lsp.get_clients({ bufnr = vim.fn.bufnr(file) }) > 0
end

local seen = {}
dofile(arg[1])
wait_for("the server", function() return vim.fn.exists(":Chats") == 2 end)

vim.cmd("Chats")
seen.chats = vim.tbl_map(function(item) return item.text end, vim.fn.getqflist())
vim.cmd("Chats marzipan")
vim.cmd("cfirst")
seen.transcript = place()

vim.fn.search("src/cart.py:3")
vim.cmd("normal! \29") -- CTRL-]
seen.jump = place()

vim.cmd("edit .env")
vim.cmd("edit! src/cart.py")
wait_for("cart.py to attach", function() return is_attached("src/cart.py") end)
seen.secret_is_sent = is_attached(".env")
vim.fn.append(0, { "# unsaved", "# lines", "# above" })
vim.fn.search("subtotal = sum")
vim.lsp.buf.hover()
wait_for("the hover", function() return vim.b.lsp_floating_preview ~= nil end)
seen.hover = table.concat(vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview), 1, "$"), "\n")

vim.fn.writefile({ vim.json.encode(seen) }, arg[2])
